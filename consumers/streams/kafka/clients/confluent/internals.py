"""Every use of confluent-kafka that its documentation does not promise.

tests/streams/kafka/test_client_internals.py names the tests that fail if an upgrade changes one.
"""

import re

from confluent_kafka import KafkaError, KafkaException, Producer


def is_truncation(error: KafkaError) -> bool:
    """With `auto.offset.reset=error`, it has the code of any other offset that is out of range."""
    return "log truncation detected" in error.str()


def truncation_offset(error: KafkaError) -> int | None:
    """The first offset that changed, which librdkafka gives only in the error's text."""
    match = re.search(r"broker end offset is (\d+)", error.str())
    return int(match[1]) if match else None


def cause_of_purge(producer: Producer) -> KafkaError | None:
    """Why an open transaction failed. Its messages are only said to be purged.

    Any call that does not suit the transaction's state raises the cause, and changes nothing.
    """
    try:
        producer.begin_transaction()
    except KafkaException as error:
        return error.args[0]
    return None
