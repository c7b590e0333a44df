"""The page, API, metrics and health checks behind `--http`."""
