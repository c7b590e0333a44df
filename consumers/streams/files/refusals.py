"""What cannot be read, named together with a way to convert it."""

import re
import shlex
from pathlib import Path

from ...errors import CommandError

_PANDAS = "Convert it with pandas: {}(FILE).to_csv('posts.csv')"
_UNPACK = "Unpack it, and name the files inside"
_BY_FIRST_BYTES = {
    b"ARROW1": ("an Arrow or Feather file", _PANDAS.format("read_feather")),
    b"\xff\xff\xff\xff": ("an Arrow stream", "Save the data set with its to_parquet method"),
    b"\x80\x04\x95": ("a Python pickle", _PANDAS.format("read_pickle")),
    b"\x80\x05\x95": ("a Python pickle", _PANDAS.format("read_pickle")),
    b"\x89HDF": ("an HDF5 file", _PANDAS.format("read_hdf")),
    b"Obj\x01": ("an Avro file", "Convert it with: fastavro FILE > posts.jsonl"),
    b"SQLite format 3\0": (
        "an SQLite database",
        "Export a table with: sqlite3 -csv -header FILE 'select * from posts'",
    ),
    b"%PDF-": ("a PDF", "Save its table as CSV"),
    b"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    b"Rar!\x1a": ("a RAR archive", _UNPACK),
}
_BY_FIRST_LINE = {
    r"<\?xml [^>]*>\s*$": ("XML", _PANDAS.format("read_xml")),
    r"(?i)<!doctype html[^>]*>\s*(<html[^>]*>\s*)?$": (
        "a web page",
        "If it was meant to be a download, fetch the raw file",
    ),
    r"version https://git-lfs\.github\.com/": ("a Git LFS pointer", "Fetch the file: git lfs pull"),
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")  # not tabs, line ends or colour codes
_SAMPLE = 4096  # characters


def refuse_known_binary(name: str, start: bytes, encoding: str | None) -> None:
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) and not encoding:
        codec = "utf-32" if start.startswith(b"\xff\xfe\0\0") else "utf-16"
        raise CommandError(f"{name} is {codec.upper()}; pass --encoding {codec}.")
    for magic, (kind, remedy) in _BY_FIRST_BYTES.items():
        if start.startswith(magic):
            raise CommandError(f"{name} is {kind}, which cannot be read. {remedy}.")


def refuse_unless_text(name: str, start: str) -> None:
    """A tenth of random bytes are control characters, and half of UTF-16's in English."""
    sample = start.lstrip("\0")[:_SAMPLE]  # a log that was cut under its writer begins with NULs
    if "ustar\0" in sample[:300] or "ustar  \0" in sample[:300]:
        raise CommandError(f"{name} is a tar archive. {_UNPACK}.")
    if len(_CONTROL.findall(sample)) > 4 + len(sample) / 20:
        raise CommandError(
            f"{name} is not text. If it is a compressed spreadsheet or Parquet file, unpack it. "
            "If it is text in another encoding, name that, as in --encoding utf-16-le."
        )


def refuse_known_text(name: str, start: str) -> None:
    """These would otherwise pass for a post on each line."""
    first_line = start.lstrip()[:_SAMPLE].partition("\n")[0]
    for pattern, (kind, remedy) in _BY_FIRST_LINE.items():
        if re.match(pattern, first_line):
            raise CommandError(f"{name} is {kind}, which cannot be read. {remedy}.")


def folder_refusal(name: str) -> CommandError:
    folder = shlex.quote(name.rstrip("/") or "/")
    if not any(Path(name).glob("*/*.txt")):
        return CommandError(f"{name} is a folder. Name the files in it, as in {folder}/*.csv")
    return CommandError(
        f"{name} looks like a folder for each class, with a file for each text. "
        "Make one table of it with: (printf 'id\\tlabel\\ttext\\n'; "
        f'cd {folder} && for f in */*.txt; do printf \'%s\\t%s\\t\' "$f" "${{f%/*}}"; '
        "tr '\\t\\r\\n' '   ' < \"$f\"; echo; done) > posts.tsv"
    )
