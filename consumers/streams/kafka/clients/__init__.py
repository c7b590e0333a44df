"""The two client libraries behind one set of protocols. Only the chosen one is imported."""

from ....errors import CommandError
from .protocols import Client, Options


def open_client(library: str, servers: str, options: Options) -> Client:
    if library == "kafka-python":
        from .python.client import PythonClient

        return PythonClient(servers, options)
    try:
        from .confluent.client import ConfluentClient
    except ModuleNotFoundError:
        raise CommandError(
            "--client confluent needs an extra: pip install confluent-kafka"
        ) from None
    return ConfluentClient(servers, options)
