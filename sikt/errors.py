"""The one error that users are meant to read."""


class SiktError(ValueError):
    """Bad input. The message names the file, the place, the cause and the fix."""
