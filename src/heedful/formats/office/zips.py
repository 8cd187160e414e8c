"""A zip's members, read within limits and written back in their order."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO

from heedful.core.errors import HeedfulError

MOST_MEMBERS = 20_000
LARGEST_UNPACKED = 1_000_000_000  # bytes, of all members
GREATEST_RATIO = 200
ALWAYS_ALLOWED = 10_000_000  # bytes unpacked, at any ratio

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError, OverflowError)


def encrypted(name: str) -> HeedfulError:
    return HeedfulError(f"{name} is encrypted. Open it with its password, and save a copy that has none")


class Zip:
    def __init__(self, content: bytes, name: str, largest: int, outer: "Zip | None") -> None:
        """One that lies in another counts towards that one's limits."""
        self.content, self.name, self.is_inner = content, name, outer is not None
        if content.startswith(_COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in content:
                raise encrypted(name)
            raise HeedfulError(
                f"{name} is in Office's old binary format. Open it, and save it as .docx, .xlsx or .pptx"
            )
        if not content.startswith(b"PK"):
            raise HeedfulError(f"{name} is not a zip, as files of its format are. Check its name and its format")
        if content.count(b"PK\x01\x02") > MOST_MEMBERS:  # each member's mark in the directory, which is slow to read
            raise HeedfulError(f"{name} holds more than {MOST_MEMBERS:,} files. Split it")
        with self._unless_damaged():
            self._zip = zipfile.ZipFile(BytesIO(content))
        members = self._zip.infolist()
        self._by_name = {each.filename.lower(): each for each in members}
        self._outermost: Zip = outer._outermost if outer else self
        self._unpacked = 0
        self._outermost._unpacked += sum(each.file_size for each in members)
        if (unpacked := self._outermost._unpacked) > largest:
            raise HeedfulError(f"{name} unpacks to more than {largest:,} bytes. Split it")
        if unpacked > max(ALWAYS_ALLOWED, GREATEST_RATIO * len(self._outermost.content)):
            raise HeedfulError(
                f"{name} unpacks to more than {GREATEST_RATIO} times its size. Split it, or save it anew"
            )
        if any(each.flag_bits & 1 for each in members):
            raise encrypted(name)
        is_unusual = any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members)
        if is_unusual or len(self._by_name) < len(members) or "" in self._by_name:
            raise HeedfulError(f"{name} is not packed as its format demands. Open it, and save it anew")

    def __contains__(self, member: str) -> bool:
        return member.lower() in self._by_name

    @property
    def names(self) -> list[str]:
        return self._zip.namelist()

    def read(self, member: str) -> bytes:
        if member not in self:
            raise HeedfulError(f"{self.name} lacks {member:.100}. Check its name and its format, or save it anew")
        info = self._by_name[member.lower()]
        with self._unless_damaged(), self._zip.open(info) as file:
            return file.read(info.file_size + 1)  # with no size, all would be unpacked before the claim is checked

    def written(self, changed: Mapping[str, bytes]) -> bytes:
        if not changed:
            return self.content
        new, output = {name.lower(): content for name, content in changed.items()}, BytesIO()
        with self._unless_damaged(), zipfile.ZipFile(output, "w") as written:
            for name, old in self._by_name.items():
                info = zipfile.ZipInfo(old.filename, old.date_time)
                info.create_system, info.external_attr = old.create_system, old.external_attr
                is_worth_packing = name != "mimetype" and old.compress_size < 0.9 * old.file_size
                method = zipfile.ZIP_DEFLATED if is_worth_packing else zipfile.ZIP_STORED
                written.writestr(info, new[name] if name in new else self.read(name), method, compresslevel=3)
        return output.getvalue()

    @contextmanager
    def _unless_damaged(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS:
            raise HeedfulError(f"{self.name} is damaged or cut short. Download or copy it again") from None
