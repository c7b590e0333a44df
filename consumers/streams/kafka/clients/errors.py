"""The ways in which a request to Kafka fails, whichever library made it."""

import re
from typing import Self

from ....errors import CommandError

# As the libraries spell it: TOPIC_AUTHORIZATION_FAILED, TransactionalIdAuthorizationFailedError...
_DENIAL = re.compile(r"(?i)(topic|group|transactional|cluster)(?:.?id)?.?authorization.?failed")


class Unavailable(Exception):
    """The broker did not answer, or asks to try again."""


class Refused(Exception):
    """The broker or the client said no, and will again."""


class Denied(CommandError):
    """An ACL is missing. Waiting does not help, so unlike the others this ends the command."""

    def __init__(self, message: str, resource: str) -> None:
        super().__init__(message)
        self.resource = resource  # "topic", "group", "transactional" or "cluster"

    @classmethod
    def found_in(cls, text: str) -> Self | None:
        """Goes by the text, because both libraries wrap a denial in other errors."""
        match = _DENIAL.search(text)
        return cls(text, match[1].lower()) if match else None


class OutOfRange(Exception):
    """The offset to read from is not in the partition."""


class Truncated(OutOfRange):
    """Records that were read are no longer in the log, and others may have their offsets."""

    def __init__(self, cuts: dict[int, int | None]) -> None:
        super().__init__(cuts)
        self.cuts = cuts  # by partition: the first offset that changed, if the broker knows it
