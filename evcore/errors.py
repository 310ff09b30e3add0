"""The errors that evcore raises on purpose. Each message names the cause and the remedy."""


class InputError(ValueError):
    """Data or a setting that cannot be used.

    `option` names the argument that would settle the matter, when there is one.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class TooLargeError(InputError):
    """The work would pass a limit on size or memory."""


class TotalConflictError(InputError):
    """The sources contradict each other entirely, so nothing remains to normalise."""


class FitWarning(UserWarning):
    """A model was fitted, but its result should not be trusted as it stands."""
