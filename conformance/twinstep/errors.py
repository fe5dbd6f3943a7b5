class JobError(Exception):
    """The job cannot be done: bad usage, a bad file, or an engine that does not start."""
