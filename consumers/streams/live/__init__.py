"""Sources that follow a social platform: Bluesky, Mastodon and X."""
