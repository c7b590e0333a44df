"""JSON in and out."""

import json
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ..events.fields import well_formed

LARGEST_BODY = 2**20


def reply(content: object, code: int = 200) -> Response:
    return Response(msgspec.json.encode(content), code, media_type="application/json")


def refusal(code: int, message: str) -> Response:
    return reply({"error": well_formed(message)}, code)


async def read_body(request: Request, shape: Any) -> Any:
    """The request's JSON as a `shape`, with any half characters in it replaced."""
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header 'Content-Type: application/json'.")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_BODY:
                raise HTTPException(413, f"The body is over {LARGEST_BODY:,} bytes; send less.")
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    try:
        # msgspec refuses half a character, which a tweet that was cut short can end in.
        mended = well_formed(json.dumps(json.loads(body, strict=False), ensure_ascii=False))
        return msgspec.json.decode(mended, type=shape)
    except msgspec.ValidationError as error:
        raise HTTPException(422, f"{error}.".replace("`", "")) from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None
