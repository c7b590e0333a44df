"""The programs behind the `stream-nb` command. Their interface is the command line, not Python."""
