"""Users' client options. Either library's spelling works with both, for the common ones."""

from pathlib import Path

from ...errors import CommandError
from .clients.protocols import Options

# kafka-python's name to librdkafka's, where the two differ by more than dots.
_LIBRDKAFKA = {
    "sasl_plain_username": "sasl.username",
    "sasl_plain_password": "sasl.password",
    "ssl_cafile": "ssl.ca.location",
    "ssl_certfile": "ssl.certificate.location",
    "ssl_keyfile": "ssl.key.location",
    "ssl_password": "ssl.key.password",
    "ssl_crlfile": "ssl.crl.location",
}
_ALIASES = {dotted.replace(".", "_"): name for name, dotted in _LIBRDKAFKA.items()} | {
    "sasl_mechanisms": "sasl_mechanism",
    "compression_codec": "compression_type",
}
_OURS = {
    *("bootstrap_servers", "group_id", "acks", "enable_idempotence"),
    *("enable_auto_commit", "auto_offset_reset", "isolation_level"),
    *("key_serializer", "value_serializer", "key_deserializer", "value_deserializer"),
}


def normalise(options: Options) -> Options:
    """Under kafka-python's names."""
    named = {key.replace(".", "_").replace("-", "_"): value for key, value in options.items()}
    named = {_ALIASES.get(name, name): value for name, value in named.items()}
    if "transactional_id" in named:
        raise CommandError(
            "[kafka] transactional_id cannot be set: stream-nb's guarantees rest on each labeller "
            "having its own. Set transactional_id_prefix."
        )
    if taken := sorted(named.keys() & _OURS):
        raise CommandError(f"[kafka] {taken[0]} cannot be set: stream-nb's guarantees rest on it.")
    for name in named.keys() & {"security_protocol", "sasl_mechanism"}:
        named[name] = str(named[name]).upper()
    if "group_protocol" in named:
        named["group_protocol"] = str(named["group_protocol"]).lower()
    for name in filter(is_secret, named):
        named[name] = str(named[name])
    for name in named.keys() & {"ssl_cafile", "ssl_certfile", "ssl_keyfile", "ssl_crlfile"}:
        # The clients would not say which file. "probe" has librdkafka find the system's CAs.
        if named[name] != "probe" and not Path(str(named[name])).exists():
            raise CommandError(f"[kafka] {name}: there is no file {named[name]}.")
    return named


def for_librdkafka(options: Options) -> Options:
    result: Options = {}
    for name, value in options.items():
        if name == "ssl_check_hostname":
            checked = str(value).lower() not in ("false", "0")
            result["ssl.endpoint.identification.algorithm"] = "https" if checked else "none"
        else:
            result[_LIBRDKAFKA.get(name, name.replace("_", "."))] = value
    return result


def is_secret(name: str) -> bool:
    return any(word in name for word in ("password", "secret", "jaas", "key_pem"))
