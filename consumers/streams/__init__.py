"""Where records come from and go to: files and pipes, Kafka topics, and live platforms."""
