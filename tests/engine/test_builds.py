"""The kernels as other compilers' settings and other CPUs see them."""

import compileall
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import nanobind
import pytest
from helpers import T5_SMALL

from heedful.checkpoints import open_checkpoint
from heedful.engine._kernels import instruction_sets

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs GCC's sanitizers and qemu-user")

ROOT = Path(__file__).parents[2]
WITHOUT_ARM_WHEELS = ("pycld2",)  # pip compiles it there, and a raw translation does without it
# Optimising the bindings, which hold no arithmetic, and the portable kernels would take most of a build's time.
LAUNCHER = """case "$*" in
  */nanobind-static.dir/* | */module.cpp) exec "$@" -O0 ;;
  */portable.cpp) exec "$@" -Og ;;
  *) exec "$@" ;;
esac"""
USE_BUILD = "import sys, _kernels; sys.modules['heedful.engine._kernels'] = _kernels\n"
TEST_KERNELS = """
import pytest
bare = ["--disable-plugin-autoload", "-p", "no:cacheprovider", "--assert=plain"]
sys.exit(pytest.main(["-qxs", *bare, "tests/engine/test_kernels.py", *sys.argv[1:]]))
"""
TRANSLATE = """
import json, sys
from heedful import Translator
from heedful.engine._kernels import instruction_sets
(result,) = Translator.load(sys.argv[1], target="de", raw=True, max_length=8).translate(["See you soon."])
print(json.dumps([instruction_sets(), result.text, result.sentences[0].score]))
"""


def run(*command, cwd=ROOT, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout.strip()


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def build(folder, *settings):
    folder.mkdir(exist_ok=True)
    launcher = f"-DCMAKE_CXX_COMPILER_LAUNCHER={script(folder / 'launcher', LAUNCHER)}"
    run("cmake", "-B", folder, f"-Dnanobind_DIR={nanobind.cmake_dir()}", launcher, *settings)
    run("cmake", "--build", folder, "--parallel", "2")


def needs(*programs):
    missing = platform.machine() != "x86_64" or not all(map(shutil.which, programs))
    return pytest.mark.skipif(missing, reason=f"needs an x86-64 host with {', '.join(programs)}")


def translated(*python, model, **variables):
    return json.loads(run(*python, model, **variables))


def test_kernels_under_the_address_and_undefined_behaviour_sanitizers(tmp_path):
    build(tmp_path, "-DHEEDFUL_SANITIZE=ON", "-DCMAKE_CXX_COMPILER=g++", f"-DPython_EXECUTABLE={sys.executable}")
    assert b"__asan_init" in next(tmp_path.glob("_kernels*.so")).read_bytes()
    preload = " ".join(run("g++", f"-print-file-name={name}") for name in ("libasan.so", "libstdc++.so"))
    variables = {"LD_PRELOAD": preload, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONPATH": f"{tmp_path}:{ROOT / 'src'}"}
    assert " passed" in run(sys.executable, "-c", USE_BUILD + TEST_KERNELS, **variables)


@needs("qemu-x86_64")
@pytest.mark.parametrize(
    ("cpu", "expected"), [("Nehalem", ["portable"]), ("IvyBridge", ["portable"]), ("Haswell", ["avx2", "portable"])]
)
def test_an_older_x86_gets_only_the_kernels_that_it_can_run(marian, cpu, expected):
    here = translated(sys.executable, "-c", TRANSLATE, model=marian, HEEDFUL_KERNELS=expected[0])
    there = translated("qemu-x86_64", "-cpu", cpu, sys.executable, "-c", TRANSLATE, model=marian)
    assert there == [expected, here[1], pytest.approx(here[2], abs=0.05)]


def unpack_arm_python(folder):
    """Debian's packages for Arm, by an apt whose state is its own."""
    for name in "lists/partial", "archives/partial":
        (folder / name).mkdir(parents=True)
    (folder / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Debug::NoLocking": 1,
        "Dir::Cache": folder,
    }
    settings |= {"Dir::State::Lists": folder / "lists", "Dir::State::Status": folder / "status"}
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    run(*apt, "update")
    run(*apt, "install", "--download-only", "--no-install-recommends", "python3", "libpython3-dev", "libstdc++6")
    for package in folder.glob("archives/*.deb"):
        run("dpkg", "-x", package, folder / "root")
    return folder / "root"


@pytest.fixture(scope="module")
def on_arm(tmp_path_factory):
    """Gives the command for a Python program on an emulated CPU, with Heedful and its dependencies built for it."""
    folder = tmp_path_factory.mktemp("arm")
    root, site = unpack_arm_python(folder), folder / "site"
    python = (root / "usr/bin/python3").resolve()
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    wanted = [each for each in dependencies if not each.startswith(WITHOUT_ARM_WHEELS)]
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28")]
    for_arm = [*platforms, "--python-version", python.name.removeprefix("python"), "--only-binary=:all:"]
    run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", site, *for_arm, "pytest", *wanted)
    for imported in root / "usr/lib" / python.name, site / "numpy", site / "_pytest":
        compileall.compile_dir(imported, rx=re.compile("/(tests?|f2py|distutils)/"), quiet=2)  # slow under qemu

    script(folder / "python", f'exec qemu-aarch64 -L {root} {python} "$@"')
    cross = ["-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++", f"-DCMAKE_CXX_FLAGS=-idirafter {root}/usr/include"]
    include = f"-DPython_INCLUDE_DIR={root}/usr/include/{python.name}"
    build(folder / "build", "-DCMAKE_BUILD_TYPE=Release", f"-DPython_EXECUTABLE={folder}/python", include, *cross)
    path = f"PYTHONPATH={folder / 'build'}:{site}:{ROOT / 'src'}"
    return lambda cpu, code: ["env", path, f"QEMU_CPU={cpu}", folder / "python", "-c", USE_BUILD + code]


needs_arm = needs("qemu-aarch64", "aarch64-linux-gnu-g++", "apt-get")


@needs_arm
def test_neon_against_the_same_references(on_arm):
    assert " passed" in run(*on_arm("neoverse-n1", TEST_KERNELS), "-k", "neon and not fork and not idle")


@needs_arm
@pytest.mark.skipif("avx2" not in instruction_sets(), reason="the portable kernels round differently")
def test_neon_translates_as_x86_does(on_arm):
    model = open_checkpoint(T5_SMALL).folder
    _, text, score = translated(sys.executable, "-c", TRANSLATE, model=model)
    there = translated(*on_arm("neoverse-n1", TRANSLATE), model=model)
    assert there == [["neon", "portable"], text, pytest.approx(score, abs=1e-5)]


@needs_arm
def test_an_arm_without_the_dot_product_gets_the_portable_kernels(on_arm, marian):
    _, text, score = translated(sys.executable, "-c", TRANSLATE, model=marian, HEEDFUL_KERNELS="portable")
    there = translated(*on_arm("cortex-a72", TRANSLATE), model=marian)
    assert there == [["portable"], text, pytest.approx(score, abs=0.05)]
