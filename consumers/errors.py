"""Why a command stops, and why a message is set aside."""


class CommandError(Exception):
    """Stops the command. The message says what happened, where, and what to do next."""


class Stopped(Exception):
    """A stop was asked for during a wait for the broker. Nothing is wrong, and nothing is lost."""


class Rejection(Exception):
    """One message cannot be used. `reason` is one of `REASONS`."""

    def __init__(self, reason: str, detail: str, message: object = None) -> None:
        super().__init__(detail)
        self.reason, self.detail, self.message = reason, detail, message


# Each reason, and the likely cause when it applies to nearly everything.
REASONS = {
    "broken_json": "If this is not JSON, name its format with --format.",
    "invalid_encoding": "If this is not UTF-8, name its encoding with --encoding.",
    "tombstone": "These messages have no value; is this the right topic?",
    "too_large": "Raise --max-message-size if messages this large are expected.",
    "broken_row": "The rows do not fit the header; check the separator and the quotes.",
    "wrong_type": "Check --text-field, --label-field and --id-field.",
    "no_text": "Name the field that holds the text with --text-field.",
    "no_label": "Name the field that holds the label with --label-field.",
    "label_too_long": "--label-field probably names the wrong field.",
    "label_not_allowed": "Check --labels and --label-field.",
    "too_many_classes": "--label-field may name the wrong field; if not, raise --max-classes.",
    "bad_time": "Write times as in 2024-02-01T12:00:00Z, or check --time-field.",
    "several_labels": (
        "A post has one label here. Keep one, name one field or question with --label-field, or "
        "train one model for each label."
    ),
    "needs_registry": "To read Avro, Protobuf or JSON Schema, pass --schema-registry URL.",
    "unknown_schema": "Check that --schema-registry names the registry that the producer uses.",
    "broken_record": "Check that --schema-registry names the registry that the producer uses.",
    "no_old_text": (
        "Have the database send whole old rows: ALTER TABLE ... REPLICA IDENTITY FULL in "
        "PostgreSQL, or binlog_row_image=FULL in MySQL. Then train a new model on a new snapshot "
        "of the table."
    ),
    "truncated": (
        "TRUNCATE does not say which rows went, as DELETE does. Train a new model on a new "
        "snapshot of the table."
    ),
}

# Why a message that is in good order may give no event.
SKIP_REASONS = (
    *("keep_alive", "notice", "deletion"),  # from platforms
    *("no_match", "other_language", "no_language"),  # by --match and --lang
    *("unlabelled", "cancelled", "answer_reject", "answer_ignore"),  # from labelling tools
    *("unchanged", "empty", "tombstone"),  # from a database
)
