"""Each module here knows the JSON of one platform, envelope or labelling tool.

To add one, write its `fits` and `read` (see `found.Recogniser`) and list it below. A document that
none of them claims is read by the names of its fields.
"""

from . import (
    bluesky,
    connect,
    debezium,
    doccano,
    label_studio,
    label_studio_min,
    mastodon,
    prodigy,
    scrapers,
    spacy,
    twitter,
    twitter_archive,
)
from .found import Recogniser

# They are asked in this order. Twitter is last, since any `data` may be its envelope.
RECOGNISERS: tuple[Recogniser, ...] = (
    connect,
    debezium,
    bluesky,
    mastodon,
    label_studio,
    label_studio_min,
    prodigy,
    spacy,
    doccano,
    scrapers,
    twitter_archive,
    twitter,
)
