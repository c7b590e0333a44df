"""Each module opens the streams that one command needs, and hands them to the daemons."""
