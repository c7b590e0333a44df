"""Adds events to a training stream, in the form in which its trainer reads them."""

from ..errors import CommandError
from ..events.shapes import Example
from ..settings.groups import Reading
from ..streams.addresses import Address
from ..streams.files.appending import ExampleFile, as_record
from ..streams.kafka.address import TopicAddress
from ..streams.options import Network, WriteOptions


class TrainingSink:
    def __init__(self, training: Address, network: Network) -> None:
        self._name = str(training)
        is_topic = isinstance(training, TopicAddress)
        self._topic = training.sink(WriteOptions(), network) if is_topic else None

    def write(self, examples: list[Example], reading: Reading) -> list[tuple[Example, str]]:
        """Returns once they are safe, with those that a file cannot take, and why."""
        if self._topic:
            self._topic.write([as_record(example, reading) for example in examples])
            self._topic.flush()
            return []
        try:
            ExampleFile(self._name, reading).write(examples)
        except CommandError as error:  # such as a forget, for a table without that column
            if len(examples) == 1:
                return [(examples[0], str(error).rstrip("."))]
            return [refusal for each in examples for refusal in self.write([each], reading)]
        return []

    def close(self) -> None:
        if self._topic:
            self._topic.close()
