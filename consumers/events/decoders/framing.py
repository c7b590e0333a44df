"""How a key or value says which schema of a registry it was written with."""

from typing import Literal, NamedTuple
from uuid import UUID

from ...streams.records import Headers

SchemaId = int | UUID


class Frame(NamedTuple):
    schema_id: SchemaId | None
    payload: bytes


def split_frame(data: bytes, headers: Headers, part: Literal["key", "value"]) -> Frame:
    """The id stands in a header or before the data: byte 0 and four more, or byte 1 and a GUID.

    Protobuf's message indexes follow the id in either place, so they start the payload.
    """
    for name, header in headers:
        if name == f"__{part}_schema_id" and header:
            if header[0] == 1 and len(header) >= 17:
                return Frame(UUID(bytes=header[1:17]), header[17:] + data)
            if header[0] == 0 and len(header) >= 5:
                return Frame(int.from_bytes(header[1:5]), header[5:] + data)
    if len(data) > 5 and data[0] == 0 and (number := int.from_bytes(data[1:5])):
        return Frame(number, data[5:])
    return Frame(None, data)
