"""Finds the likely cause in a client library's error, which is rarely plain about it."""

import re

from .clients.errors import Unavailable
from .clients.protocols import Options
from .options import is_secret

# The first pattern that matches wins. A TLS alert comes from the broker, and so is about our
# certificate; any other complaint about a certificate is about the broker's.
_ALERT = r"(?i)alert.(bad.certificate|certificate.\w+|unknown.ca|unsupported.certificate)"
_CAUSES = {
    "uthenticat|SaslAuth": "the login was refused; check the SASL user name and password",
    _ALERT: "the broker wants a client certificate that it trusts; check ssl_certfile and "
    "ssl_keyfile",
    "(?i)certificate": "the broker's certificate was not accepted; check ssl_cafile",
    "resolve|DNS|Name or service": "the host name is unknown; check the address",
    "(?i)refused": "nothing listens there; check the address, and that Kafka is running",
}


def diagnose(error: Exception, options: Options) -> str:
    """The cause and the error's own words, without any secret of the `options`."""
    text = " ".join(str(error).split()).rstrip(".")
    for name, value in options.items():
        if is_secret(name) and value:
            text = text.replace(str(value), "***")
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, text):
            return f"{cause} ({text})"
    protocol = str(options.get("security_protocol", ""))
    # A broker that hangs up may do so before the client has read its reason.
    hung_up = re.search("(?i)disconnected|reset by peer|broken pipe|EOF", text)
    if hung_up and "SASL" in protocol:
        return f"the broker hung up; check the SASL user name and password ({text})"
    if hung_up and protocol == "SSL":
        return (
            "the broker hung up; check security_protocol, and whether it wants a client "
            f"certificate in ssl_certfile ({text})"
        )
    if isinstance(error, Unavailable):
        return f"{text} (is it running, and does security_protocol match its listener?)"
    return text


def is_about_credentials(error: Exception) -> bool:
    """Whether a login or a certificate was refused, which trying again will not change."""
    return bool(re.search(rf"{_ALERT}|certificate.verify.failed|Invalid (user|cred)", str(error)))
