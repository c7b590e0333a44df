"""What `--http` serves: metrics, health, the API and the page."""
