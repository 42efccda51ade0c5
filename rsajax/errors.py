"""The one error that users are meant to see."""


class UserError(ValueError):
    """Bad input, or a bad state of the machine. The message names the cause and the remedy."""
