"""Kafka topics as sources, sinks and a store of snapshots, on either of two client libraries."""
