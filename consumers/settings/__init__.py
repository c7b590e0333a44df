"""Settings: `groups` declares each once, and `loading` gathers their values."""
