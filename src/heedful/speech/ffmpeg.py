"""Video, and the sound that libsndfile does not read, go through the user's own ffmpeg.

It is run and not linked, since the builds of it that pip can install hold code under the GPL.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from heedful.core.errors import HeedfulError

# Never a playlist, which could name other files or addresses, whatever the file is called.
CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,aac,ac3,eac3,amr,ogg,mp3,wav,w64,flac,caf,aiff,wv,ape"
INSTALL = "apt install ffmpeg, brew install ffmpeg or winget install ffmpeg"


class Decoding:
    """`output` is an AU file of floats, with the recording's own rate and channels."""

    def __init__(self, process: subprocess.Popen[bytes], complaints: IO[bytes], name: str) -> None:
        assert process.stdout
        self.output, self._process, self._complaints, self._name = process.stdout, process, complaints, name

    def finish(self) -> bool:
        """Whether it met damage that it could go past."""
        status = self._process.wait()
        self._complaints.seek(0)
        said = self._complaints.read(1 << 16)
        if b"does not contain any stream" in said:
            raise HeedfulError(f"{self._name} has no sound track. Check that it is the right file")
        if status:
            raise HeedfulError(f"{self._name} is damaged, or is not sound or video. Copy or record it again")
        return bool(said)


@contextmanager
def decoding(source: Path | bytes, name: str) -> Iterator[Decoding]:
    if not (program := shutil.which("ffmpeg")):
        kinds = "is damaged, or is not WAV, FLAC, MP3 or Ogg sound. M4A, AAC, WMA and video need ffmpeg"
        raise HeedfulError(f"{name} {kinds}. Install it: {INSTALL}")
    with ExitStack() as stack:
        if isinstance(source, bytes):  # an MP4 may keep its index at its end, where a pipe cannot reach
            (path := Path(stack.enter_context(TemporaryDirectory())) / "recording").write_bytes(source)
            source = path
        reading = ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS, "-i", f"file:{os.fspath(source)}"]
        in_time = ["-af", "aresample=async=1:first_pts=0"]  # a late start or a gap becomes silence
        writing = ["-vn", "-sn", "-dn", "-map_metadata", "-1", *in_time, "-c:a", "pcm_f32be", "-f", "au", "-"]
        complaints = stack.enter_context(TemporaryFile())
        command = [program, "-nostdin", "-loglevel", "error", *reading, *writing]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints)
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Decoding(process, complaints, name)
