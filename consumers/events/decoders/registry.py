"""A schema registry: fetches each schema once, and waits while it cannot be reached."""

import logging
import re
import ssl
import threading
from collections.abc import Callable
from typing import Any

from ...errors import CommandError, Rejection, Stopped
from ...health import Health
from ...settings.groups import Connection
from .framing import SchemaId
from .schemas import Schema

log = logging.getLogger("stream_nb")

_DEFAULTS = {"timeout": 5, "max.retries": 0}  # we retry, so as to notice a stop meanwhile
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0  # seconds between attempts
_UNKNOWN_FOR = 30  # seconds for which an id that the registry lacks is not asked for again
_MOST_SCHEMAS = 1000
_BUSY = (408, 429)  # with those from 500 on, the statuses that waiting may cure
_SCHEMA_NOT_FOUND = 404


class Registry:
    def __init__(self, settings: Connection, stop: threading.Event, health: Health) -> None:
        url = settings.schema_registry or ""
        self._stop, self._health = stop, health
        self._name = re.sub(r"//[^/]*@", "//", url)  # without a password
        if not url.startswith(("http://", "https://")):
            raise CommandError("--schema-registry must be a URL, such as http://localhost:8081.")
        try:
            from confluent_kafka.schema_registry import SchemaRegistryClient

            self._client = SchemaRegistryClient(_DEFAULTS | settings.registry | {"url": url})
        except ImportError:
            raise _missing_extra() from None
        except (ValueError, TypeError, OSError) as error:
            raise CommandError(
                f"The [registry] options, or the files that they name, cannot be used: {error}."
            ) from None
        self._decoders: dict[SchemaId, Callable[[bytes], Any]] = {}
        self._unusable: dict[SchemaId, tuple[float, str]] = {}  # until when, and why

    def decode(self, schema_id: SchemaId, payload: bytes) -> Any:
        """The value as JSON would give it; for JSON Schema the bytes, which are JSON already."""
        decode = self._decoders.get(schema_id) or self._load(schema_id)
        try:
            return decode(payload)
        except Exception as error:  # on damaged data the libraries raise errors of every type
            detail = f"it does not fit its schema, {schema_id} ({type(error).__name__})"
            raise Rejection("broken_record", detail) from None

    def _load(self, schema_id: SchemaId) -> Callable[[bytes], Any]:
        until, why = self._unusable.get(schema_id, (None, ""))
        if until is not None and self._health.clock() < until:
            raise Rejection("unknown_schema", why)
        if len(self._decoders) + len(self._unusable) > _MOST_SCHEMAS:
            self._decoders.clear()
            self._unusable.clear()
        try:
            self._decoders[schema_id] = decode = _decoder_of(self._fetch(schema_id), schema_id)
        except Rejection as rejection:
            self._unusable[schema_id] = self._health.clock() + _UNKNOWN_FOR, rejection.detail
            raise
        return decode

    def _fetch(self, schema_id: SchemaId) -> Schema:
        pause = _FIRST_PAUSE
        try:
            while True:
                self._health.beat()
                try:
                    return self._request(schema_id)
                except Exception as error:  # the client lets its HTTP library's errors through
                    problem = self._outage(error, schema_id)
                self._health.outages[self._name] = f"the schema registry is unreachable: {problem}"
                log.warning("Waiting for the schema registry at %s: %s", self._name, problem)
                if self._stop.wait(pause):
                    raise Stopped
                pause = min(2 * pause, _LONGEST_PAUSE)
        finally:
            self._health.outages.pop(self._name, None)

    def _request(self, schema_id: SchemaId) -> Schema:
        # "serialized" asks for Protobuf as a descriptor. Other kinds of schema ignore it.
        if isinstance(schema_id, int):
            return self._complete(self._client.get_schema(schema_id, fmt="serialized"))
        return self._complete(self._client.get_schema_by_guid(str(schema_id), fmt="serialized"))

    def _complete(self, found: Any) -> Schema:
        references = {
            each.name: self._complete(
                self._client.get_version(each.subject, each.version, True, "serialized").schema
            )
            for each in found.references or ()
        }
        return Schema(found.schema_type or "AVRO", found.schema_str, references)

    def _outage(self, error: Exception, schema_id: SchemaId) -> str:
        """What to say while waiting. Raises where waiting cannot help."""
        status = getattr(error, "http_status_code", None)
        if status == _SCHEMA_NOT_FOUND and getattr(error, "error_code", 0) // 100 == status:
            # A registry's own codes are 40401 and so on; a bare 404 comes from a wrong URL.
            raise Rejection("unknown_schema", f"{self._name} has no schema {schema_id}")
        if status in (401, 403):
            raise CommandError(
                f"The schema registry at {self._name} refused the login (HTTP {status}). Check "
                "basic.auth.user.info, or the bearer.auth options, in the [registry] table."
            )
        if isinstance(error, ValueError) or (status and status < 500 and status not in _BUSY):
            raise CommandError(
                f"{self._name} does not answer as a schema registry ({status or error}). Check "
                "--schema-registry; Apicurio's URL ends in /apis/ccompat/v6 or v7."
            )
        if refusal := _certificate_refusal(error):
            raise CommandError(
                f"TLS with the schema registry at {self._name} failed: {refusal}. Check "
                "ssl.ca.location and ssl.certificate.location in the [registry] table."
            )
        return f"HTTP {status}" if status else str(error) or type(error).__name__


def _certificate_refusal(error: BaseException | None) -> ssl.SSLError | None:
    while error:
        if isinstance(error, ssl.SSLError) and re.search("CERTIFICATE|UNKNOWN_CA", str(error)):
            return error
        error = error.__cause__ or error.__context__
    return None


def _decoder_of(schema: Schema, schema_id: SchemaId) -> Callable[[bytes], Any]:
    try:
        from . import avro, protobuf
    except ImportError:
        raise _missing_extra() from None
    if schema.kind == "JSON":
        return bytes
    try:
        return {"AVRO": avro, "PROTOBUF": protobuf}[schema.kind].decoder_of(schema)  # type: ignore[no-any-return]
    except CommandError:
        raise
    except Exception as error:
        detail = f"its {schema.kind} schema, {schema_id}, cannot be read: {error}"
        raise Rejection("unknown_schema", detail[:500]) from None


def _missing_extra() -> CommandError:
    return CommandError(
        "--schema-registry needs more packages: pip install 'confluent-kafka[avro,protobuf]', "
        "or in a clone pip install '.[registry]'."
    )
