"""Turns kafka-python's errors into ours."""

import contextlib
from collections.abc import Iterator

from kafka import errors

from ..errors import Denied, OutOfRange, Refused, Truncated, Unavailable
from .internals import recent_complaint

# Not called retriable, but they come of a rebalance or of a broker that is shutting down.
_TRANSIENT = errors.CommitFailedError, errors.RebalanceInProgressError, errors.UnknownBrokerIdError


def refusal(error: BaseException) -> Exception:
    return Denied.found_in(str(error)) or Refused(str(error))


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except errors.LogTruncationError as error:
        cuts = error.divergent_offsets.items()
        raise Truncated({where.partition: at and at.offset for where, at in cuts}) from error
    except errors.OffsetOutOfRangeError as error:
        raise OutOfRange(str(error)) from error
    except (errors.KafkaTimeoutError, errors.NodeNotReadyError) as error:
        raise Unavailable(recent_complaint() or "it did not answer in time") from error
    except (errors.CorruptRecordError, errors.UnsupportedCodecError) as error:
        raise Refused(str(error)) from error  # called retriable, but the next poll would spin
    except errors.KafkaError as error:
        if error.retriable or isinstance(error, _TRANSIENT):
            raise Unavailable(str(error)) from error
        raise refusal(error) from error
    except (OSError, ValueError, AssertionError) as error:  # as for a missing certificate file
        raise Refused(str(error)) from error
