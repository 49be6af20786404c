# The libraries that run inside the profiled program.
