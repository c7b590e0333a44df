"""From a source's records to examples and posts, or to dead letters."""
