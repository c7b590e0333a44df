"""The long-running loops, and the threads, signals and logs that they run on."""
