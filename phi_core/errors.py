"""The errors that users are meant to read."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""


class TransientError(OSError):
    """A failure that a later attempt may not meet, such as an archive that is down."""
