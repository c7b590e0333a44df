"""Says which ACL to grant when Kafka denies a request. The broker names only the kind."""

import contextlib
from collections.abc import Iterator

from .clients.errors import Denied


@contextlib.contextmanager
def needing(**grants: str) -> Iterator[None]:
    """`grants` has the ACL that the block needs for each kind of resource, as in `Denied`."""
    try:
        yield
    except Denied as error:
        if error.resource not in grants:
            raise
        message = f"Kafka denied access: this user needs {grants[error.resource]}."
        raise Denied(message, resource="") from None  # so that no outer block rewords it


def on_topic(operation: str, name: str) -> str:
    return f"the ACL {operation} on the topic {name}"


def on_group(name: str) -> str:
    return f"the ACL READ on the group {name}. Grant that, or name another group with --group"


def on_transactional_ids(prefix: str) -> str:
    return (
        f"the ACL WRITE on the transactional ids that begin with {prefix!r}. Grant that, or set "
        "another transactional_id_prefix in the [kafka] table"
    )
