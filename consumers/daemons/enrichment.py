"""`--enrich`: the original record, with the answer added."""

import msgspec
from msgspec import Raw

from ..events.shapes import Answer, Events
from ..streams.files.cells import spreadsheet_cell

_encoder = msgspec.json.Encoder()
_members = msgspec.json.Decoder(dict[str, Raw]).decode
_COLON = ord(":")
_COLUMNS = ("label", "confidence", "probabilities", "reason", "model")


def enriched_json(events: Events, answers: list[Answer], key: str) -> list[Raw]:
    """The original's values are never decoded, so none can change."""
    name, encoded = _encoder.encode(key), _encoder.encode_lines(answers).split(b"\n")[:-1]
    # JSON can spell other keys in several ways, so searching the bytes would not find those.
    searchable = key.isascii() and key.replace("-", "_").isidentifier()
    originals = _encoder.encode_lines(events.originals)
    unclosed = originals.split(b"}\n")[:-1]
    all_have_members = len(unclosed) == len(answers) and all(_COLON in each for each in unclosed)
    if searchable and all_have_members and name not in originals:
        splice = b"%b," + name + b":%b}"
        return [Raw(splice % parts) for parts in zip(unclosed, encoded, strict=True)]
    return [
        Raw(_encoder.encode(_object(bytes(original)) | {key: Raw(answer)}))
        for original, answer in zip(events.originals, encoded, strict=True)
    ]


def enriched_rows(events: Events, answers: list[Answer], key: str) -> list[dict[str, object]]:
    """A table's cells as they were, followed by the columns KEY.label, KEY.confidence and so on."""
    if row_at := events.batch.original:
        rows = [dict(row_at(origin)) for origin in events.origins]
    else:
        rows = [_as_row(bytes(original)) for original in events.originals]
    columns = (*_COLUMNS, "explanation") if answers[0].explanation else _COLUMNS
    for row, answer in zip(rows, answers, strict=True):
        for column in columns:
            row[f"{key}.{column}"] = spreadsheet_cell(getattr(answer, column))
    return rows


def _object(original: bytes) -> dict[str, Raw]:
    """A plain text becomes the `text` of an object."""
    return _members(original) if original.lstrip().startswith(b"{") else {"text": Raw(original)}


def _as_row(original: bytes) -> dict[str, object]:
    return {spreadsheet_cell(name): _as_cell(value) for name, value in _object(original).items()}


def _as_cell(value: Raw) -> object:
    """Only strings and nulls are decoded, so that a number keeps its spelling."""
    text = bytes(value).decode()
    return spreadsheet_cell(msgspec.json.decode(value)) if text[0] in '"n' else text
