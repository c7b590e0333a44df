"""Every use of confluent-kafka that its documentation does not promise.

tests/streams/kafka/test_client_internals.py fails when an upgrade changes one of them.
"""

import re

from confluent_kafka import KafkaError


def is_truncation(error: KafkaError) -> bool:
    """With `auto.offset.reset=error`, it has the code of any other offset that is out of range."""
    return "log truncation detected" in error.str()


def truncation_offset(error: KafkaError) -> int | None:
    """The first offset that changed, which librdkafka gives only in the error's text."""
    match = re.search(r"broker end offset is (\d+)", error.str())
    return int(match[1]) if match else None
