import os
import subprocess
import sys
from pathlib import Path

import nanobind
import pytest

ROOT = Path(__file__).parents[1]
RUN_ON_OTHER_BUILD = """
import sys, _kernels, pytest
sys.modules["heedful.engine._kernels"] = _kernels
assert "__asan_init" in open(_kernels.__file__, encoding="latin-1").read()
sys.exit(pytest.main(["-q", "-x", "-s", "-p", "no:cacheprovider", "tests/test_kernels.py"]))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout.strip()


@pytest.mark.skipif(sys.platform != "linux", reason="preloads GCC's sanitizer library")
def test_kernels_under_the_address_and_undefined_behaviour_sanitizers(tmp_path):
    settings = [f"-Dnanobind_DIR={nanobind.cmake_dir()}", f"-DPython_EXECUTABLE={sys.executable}"]
    run("cmake", "-B", tmp_path, "-DHEEDFUL_SANITIZE=ON", "-DCMAKE_CXX_COMPILER=g++", *settings)
    run("cmake", "--build", tmp_path, "--parallel", "2")
    preload = " ".join(run("g++", f"-print-file-name={name}") for name in ("libasan.so", "libstdc++.so"))
    environment = {"LD_PRELOAD": preload, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONPATH": str(tmp_path)}
    assert " passed" in run(sys.executable, "-c", RUN_ON_OTHER_BUILD, env=os.environ | environment)
