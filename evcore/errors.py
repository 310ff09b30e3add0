"""The errors that evcore raises on purpose. Each message names the cause and the remedy."""


class InputError(ValueError):
    """Data or a setting that cannot be used.

    Parameters
    ----------
    message : str
        The cause and the remedy.
    option : str, optional
        The argument that would settle the matter. It is kept as the attribute `option`.

    Examples
    --------
    >>> import evcore
    >>> try:
    ...     evcore.loss_matrix(2, reject=-1)
    ... except evcore.InputError as error:
    ...     print(error.option)
    reject
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class TooLargeError(InputError):
    """The work would pass a limit on size or memory. It is a kind of `InputError`.

    Examples
    --------
    >>> from evcore import Masses
    >>> Masses.from_dict({0: 1}, range(40)).to_frame("belief")
    Traceback (most recent call last):
    evcore.errors.TooLargeError: Listing every subset of 40 classes is too costly: ...
    """


class TotalConflictError(InputError):
    """The sources contradict each other entirely, so nothing remains to normalise. A kind of `InputError`.

    Examples
    --------
    >>> from evcore import Masses, combine
    >>> combine([Masses.from_dict({name: 1}, ["flu", "cold"]) for name in ("flu", "cold")])
    Traceback (most recent call last):
    evcore.errors.TotalConflictError: There is total conflict: ...
    """


class FitWarning(UserWarning):
    """A model was fitted, but its result should not be trusted as it stands.

    Examples
    --------
    >>> import warnings, evcore
    >>> with warnings.catch_warnings(action="error", category=evcore.FitWarning):
    ...     evcore.SoftLabelMixture(max_iter=1).fit([[0], [1], [4], [5]], list("aabb"))
    Traceback (most recent call last):
    evcore.errors.FitWarning: The mixture has not converged. Raise max_iter.
    """
