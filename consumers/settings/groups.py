"""Every setting, declared once. Flags, variables, TOML keys and the reference page follow."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct


def _about(description: str, value: str | None = None, **limits: Any) -> Meta:
    return Meta(description=description, extra={"value": value}, **limits)


_DAY = 86_400
_Positive = Annotated[float, Meta(gt=0, le=1e15)]
_Share = Annotated[float, Meta(ge=0, le=1)]
Thresholds = _Share | dict[str, _Share]  # one for all, or by class, with "" for the other classes
_Count = Annotated[int, Meta(ge=1, le=10**9)]


ClientOptions = dict[str, str | bool | int | float | list[int]]


class Location(Struct, frozen=True):
    """Model"""

    model: Annotated[
        str | None, _about("The folder of snapshots; to read one, also a file or topic.", "DIR")
    ] = None


class Reading(Struct, frozen=True):
    """Input"""

    text_field: Annotated[
        str | None,
        _about(
            "The text's column name or number, dotted JSON path, @key or @header.NAME.", "FIELD"
        ),
    ] = None
    label_field: Annotated[str | None, _about("The label's column or path.", "FIELD")] = None
    id_field: Annotated[str | None, _about("The id's column or path.", "FIELD")] = None
    time_field: Annotated[str | None, _about("The event time's column or path.", "FIELD")] = None
    format: Annotated[
        Literal["auto", "jsonl", "json", "csv", "tsv", "text"], _about("How the input is written.")
    ] = "auto"
    encoding: Annotated[
        str | None, _about("The encoding of files, if not UTF-8: cp1252, utf-16, ...", "NAME")
    ] = None
    max_message_size: Annotated[
        _Count, _about("Reject longer messages (in files, counted in characters).", "BYTES")
    ] = 1_048_576
    max_rejected: Annotated[
        float,
        _about("Stop if more than this share of a new source is rejected.", "SHARE", ge=0, le=1),
    ] = 0.9
    dead_letter: Annotated[
        str | None,
        _about("Where rejected messages go. A trainer's default is DIR/rejected.jsonl.", "SINK"),
    ] = None


class Streaming(Struct, frozen=True):
    """Streaming"""

    follow: Annotated[bool, _about("Keep reading a file as it grows.")] = False
    until_end: Annotated[bool, _about("Stop at the end that a topic has now.")] = False
    group: Annotated[
        str | None, _about("The consumer group. By default it is named after the topics.", "NAME")
    ] = None


class Selection(Struct, frozen=True):
    """Which posts"""

    match: Annotated[
        list[str] | None, _about("Keep only posts with one of these words or phrases.", "WORD,...")
    ] = None
    lang: Annotated[
        list[str] | None, _about("Keep only posts in one of these languages.", "CODE,...")
    ] = None


class Method(Struct, frozen=True):
    """Method (unset options follow the stored model, else the preset)"""

    preset: Annotated[
        Literal["tweets", "textbook"] | None, _about("Tuned for tweets (default), or the classic.")
    ] = None
    tokenizer: Annotated[
        Literal["tweets", "words"] | None, _about("Know links, emoji and negation, or only words.")
    ] = None
    pairs: Annotated[bool | None, _about("Count adjacent tokens too.")] = None
    pieces: Annotated[bool | None, _about("Count four-character pieces of words too.")] = None
    presence: Annotated[bool | None, _about("Count a feature once per message.")] = None
    alpha: Annotated[_Positive | None, _about("The smoothing pseudo-count.", "NUMBER")] = None
    smoothing: Annotated[
        Literal["proportional", "uniform"] | None, _about("Share alpha by class size, or equally.")
    ] = None
    unknown: Annotated[
        Literal["ignore", "score"] | None, _about("What to do with features never learned.")
    ] = None
    priors: Annotated[
        Literal["learned", "softened", "uniform"] | None,
        _about("Class priors. Choose softened if rare classes matter."),
    ] = None
    calibrate: Annotated[bool | None, _about("Fit probabilities to how often they hold.")] = None
    max_features: Annotated[
        _Count | None, _about("Evict the rarest features past this many (1,000,000).", "N")
    ] = None
    half_life: Annotated[
        _Positive | None, _about("Halve an example's weight after this long, as in 7d.", "DURATION")
    ] = None


class Rules(Struct, frozen=True):
    """Training events"""

    labels: Annotated[list[str] | None, _about("Accept only these labels.", "A,B,...")] = None
    max_classes: Annotated[_Count, _about("Reject new labels past this many.", "N")] = 64
    history: Annotated[
        _Count, _about("How many recent examples can be corrected or forgotten.", "N")
    ] = 1_000_000


class Training(Struct, frozen=True):
    """Trainer"""

    snapshot_every: Annotated[
        _Positive, _about("Write a snapshot this often, if anything changed.", "DURATION")
    ] = 60
    snapshot_events: Annotated[_Count, _about("Also after this many messages.", "N")] = 1_000_000
    keep_latest: Annotated[int, _about("Keep this many newest snapshots.", "N", ge=2)] = 5
    keep_hourly: Annotated[int, _about("And one for each of this many hours.", "N", ge=0)] = 12
    keep_daily: Annotated[int, _about("And one for each of this many days.", "N", ge=0)] = 7
    publish: Annotated[str | None, _about("Publish snapshots to this topic too.", "TOPIC")] = None
    partitions: Annotated[list[int] | None, _about("Read only these partitions.", "0,1,...")] = None
    accept_gaps: Annotated[
        bool, _about("Keep the counts and go on though the source was cut, recreated or rewritten.")
    ] = False


class Labelling(Struct, frozen=True):
    """Labeller"""

    to: Annotated[
        str, _about("Where labels go: a file, - or a topic; with {label}, one for each.", "SINK")
    ] = "-"
    training: Annotated[
        str | None, _about("Apply this training stream as it arrives.", "SOURCE")
    ] = None
    min_confidence: Annotated[
        Thresholds,
        _about("Abstain below this confidence, as in 0.6,spam=0.95.", "SHARE,CLASS=SHARE"),
    ] = 0
    min_examples: Annotated[int, _about("Abstain until this many are learned.", "N", ge=0)] = 20
    review: Annotated[
        str | None, _about("Also send abstentions here, with their text.", "SINK")
    ] = None
    explain: Annotated[bool, _about("Add each word's contribution to the output.")] = False
    keep_original: Annotated[bool, _about("Add the original payload to the output.")] = False
    enrich: Annotated[
        str | None, _about("Write the original record, with the answer under this key.", "KEY")
    ] = None
    output_format: Annotated[
        Literal["auto", "jsonl", "csv", "tsv"], _about("By default the file's extension decides.")
    ] = "auto"
    exactly_once: Annotated[bool, _about("Use Kafka transactions, from topic to topic.")] = False


class Archiving(Struct, frozen=True):
    """Archive"""

    archive: Annotated[
        str | None, _about("The SQLite file of labelled posts, counts and spikes.", "FILE")
    ] = None


class Monitoring(Struct, frozen=True):
    """Archive"""

    keep_posts: Annotated[_Positive, _about("Keep posts this long.", "DURATION")] = 30 * _DAY
    keep_counts: Annotated[_Positive, _about("Keep counts this long.", "DURATION")] = 366 * _DAY
    archive_size: Annotated[
        _Count, _about("Drop the oldest posts past this size, in megabytes.", "N")
    ] = 2000
    verdicts: Annotated[
        str | None, _about("Follow {id, label} events, and train on their posts.", "SOURCE")
    ] = None
    notify: Annotated[str | None, _about("An Apprise address that is told of spikes.", "URL")] = (
        None
    )


class Scaling(Struct, frozen=True):
    """Labeller"""

    workers: Annotated[int, _about("Label in this many processes.", "N", ge=1, le=256)] = 1


class Connection(Struct, frozen=True):
    """Kafka (client options go in the config's [kafka] table, or STREAM_NB_KAFKA_*)"""

    client: Annotated[Literal["kafka-python", "confluent"], _about("The client library.")] = (
        "kafka-python"
    )
    schema_registry: Annotated[
        str | None, _about("Read Avro, Protobuf and JSON Schema through this registry.", "URL")
    ] = None
    # These have no flags, since they hold secrets, and any user can see a command line.
    kafka: ClientOptions = {}
    registry: ClientOptions = {}
    mastodon_token: str | None = None
    x_token: str | None = None


class Serving(Struct, frozen=True):
    """Page, API and metrics"""

    http: Annotated[
        str | None,
        _about("Serve the page, API and metrics. A bare port means loopback.", "HOST:PORT"),
    ] = None
    http_token: Annotated[
        str | None, _about("The token that the page and API need beyond loopback.", "TOKEN")
    ] = None


class Logging(Struct, frozen=True):
    """Logs"""

    log_format: Annotated[Literal["text", "json"], _about("How logs are written.")] = "text"
    verbose: Annotated[bool, _about("Also log each snapshot and reload.")] = False


GROUPS: tuple[type[Struct], ...] = (
    Location,
    Reading,
    Streaming,
    Selection,
    Method,
    Rules,
    Training,
    Labelling,
    Scaling,
    Archiving,
    Monitoring,
    Connection,
    Serving,
    Logging,
)
