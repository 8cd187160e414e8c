"""An uploaded file's name and format, and its translation as a download. A name is only ever a label."""

import re
import unicodedata
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fastapi import Response

from heedful.formats.lines import read_whole
from heedful.formats.registry import FORMATS, Format, format_of
from heedful.server.parcels import Parcel
from heedful.server.settings import Refusal

LONGEST_NAME = 100  # characters
JOINERS = "\u200c\u200d"  # Persian and the Indic scripts spell with them
PUNCTUATION = " _.,()[]+-&'#@!–—’"


class Labels(NamedTuple):
    name: str
    kind: str
    converted_to: str
    output_name: str


def labels_for(sent_name: str, target: str, kind: str | None, output_format: str | None = None) -> Labels:
    last = re.sub(r"(?i)\.gz$", "", re.split(r"[/\\]", sent_name)[-1])[-LONGEST_NAME:]
    name = Path("".join(each if _is_safe(each) else "_" for each in last).strip(". ") or "file")
    row = FORMATS[kind or format_of(name)]
    offered = output_extensions(row, name.suffix)
    wanted = f".{output_format.lower().lstrip('.')}" if output_format else offered[0]
    if wanted.lower() not in [*map(str.lower, offered), *([] if row.is_only_read else row.extensions)]:
        raise Refusal(400, f"{name} cannot be written as {wanted}. Leave out output_format, or give {_listed(offered)}")
    return Labels(str(name), row.name, wanted if wanted in row.conversions else "", f"{name.stem}.{target}{wanted}")


def output_extensions(row: Format, extension: str) -> list[str]:
    """The usual one comes first."""
    own = [] if row.is_only_read else [row.output_extensions.get(extension.lower(), extension)]
    return [*own, *row.conversions]


def check_own_format(labels: Labels) -> None:
    """For a caller who will save the translation under the upload's extension, whatever it holds."""
    if (row := FORMATS[labels.kind]).is_only_read:
        offered = _listed([*row.conversions])
        raise Refusal(400, f"{labels.name} can only become another format. Give output_format: {offered}")


def _listed(extensions: list[str]) -> str:
    return " or ".join(each.lstrip(".") for each in extensions if each) or "the file an extension"


def _is_safe(character: str) -> bool:
    """Letters, their marks, and digits."""
    return unicodedata.category(character)[0] in "LMN" or character in JOINERS + PUNCTUATION


def unzipped(content: bytes, name: str, largest: int) -> bytes:
    content = read_whole(BytesIO(content), name, largest)
    if content.startswith(b"\x1f\x8b"):
        raise Refusal(400, f"{name} is gzipped twice. Unpack it")
    return content


def attachment(parcel: Parcel) -> Response:
    parcel.is_fetched = True
    unmarked = "".join(each for each in unicodedata.normalize("NFD", parcel.name) if not unicodedata.combining(each))
    plain = unmarked.encode("ascii", "replace").decode().replace("?", "_")
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(parcel.name)}"
    return Response(parcel.content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})
