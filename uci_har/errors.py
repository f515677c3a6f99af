"""The exception for bad input, which the command line prints without a traceback."""


class HarError(ValueError):
    """A problem that the user can put right. The message names the cause and the way out."""
