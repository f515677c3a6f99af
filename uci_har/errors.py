"""The one error that users see."""


class HarError(ValueError):
    """A problem that the user can put right. The message names the cause and the way out."""
