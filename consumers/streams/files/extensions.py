"""What a file's name says about its format."""

from pathlib import PurePath

_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_BINARY = (".parquet", ".xlsx", ".xls", ".ods")


def extension(address: str) -> str:
    """In lower case, and without that of the compression: `.csv` for `Posts.CSV.gz`."""
    path = PurePath(address.lower())
    return (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix


def extension_format(address: str) -> str | None:
    return _FORMATS.get(extension(address))


def is_unwritable(address: str) -> bool:
    """Whether the name promises a format that is only read."""
    return address.lower().endswith(_COMPRESSED + _BINARY)
