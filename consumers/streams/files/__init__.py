"""Files and pipes as sources and sinks."""
