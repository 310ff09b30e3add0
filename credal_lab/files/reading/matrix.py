"""Check a dissimilarity matrix, and repair it where asked."""

import numpy as np

from credal_lab.files.reading.table import counted, quoted
from evcore._utils.progress import report
from evcore.data.table import Table
from evcore.errors import InputError

# Differences below this share of the largest value are rounding errors.
TOLERANCE = 1e-9
# The hint looks at a corner only, so that it costs the same for any size.
HINT_SIZE = 50
CHECKING = "Checking the matrix"


def checked_dissimilarities(
    values: np.ndarray,
    names: list[str],
    notes: list[str],
    *,
    similarities: bool,
    symmetrize: bool,
    zero_diagonal: bool,
    fill_gaps: bool,
    clip_negative: bool,
) -> np.ndarray:
    def example(faulty: np.ndarray) -> tuple[str, int, int]:
        row, column = divmod(int(faulty.argmax()), len(names))
        return f"row {quoted(names[row])}, column {quoted(names[column])}", row, column

    report(CHECKING, 0)
    diagonal = np.eye(len(values), dtype=bool)
    if np.isnan(values[~diagonal]).all():
        raise InputError("The matrix has no values off its diagonal. Check that it was saved whole.")
    largest = np.nanmax(np.abs(values))
    if largest > np.finfo(float).max / (4 * values.size):
        raise InputError("The matrix holds values too large to compute with. Divide them all by a constant.")
    tolerance = TOLERANCE * largest
    if similarities:
        top = np.nanmax(values)
        if np.isnan(values.diagonal()).all():
            top = max(top, 1.0)
        values = top - values
        notes.append(f"Each similarity s became the dissimilarity {top:g} − s.")
    values = np.where(diagonal & np.isnan(values), 0.0, values)

    report(CHECKING, 0.25)
    if (gaps := np.isnan(values)).any():
        if not fill_gaps:
            raise InputError(
                f"The matrix has {counted(gaps.sum(), 'gap')}, such as {example(gaps)[0]}. "
                "Complete it, or choose to fill the gaps.",
                "fill_gaps",
            )
        values = np.where(gaps, values.T, values)
        values[np.isnan(values)] = np.nanmean(values[~diagonal])
        notes.append(
            f"Filled {counted(gaps.sum(), 'gap')} from the opposite cell or, failing that, "
            "with the mean dissimilarity."
        )

    if (nonzero := diagonal & (np.abs(values) > tolerance)).any():
        where, row, _ = example(nonzero)
        if not zero_diagonal:
            if not similarities and (values.diagonal() >= values.max(axis=1)).all():
                raise InputError(
                    f"The diagonal holds the largest values, such as {values[row, row]:g} in {where}. "
                    "Read the values as similarities, or choose to set the diagonal to zero.",
                    "similarities",
                )
            raise InputError(
                f"An object cannot differ from itself, but the dissimilarity in {where} is "
                f"{values[row, row]:g}. Correct it, or choose to set the diagonal to zero.",
                "zero_diagonal",
            )
        notes.append(f"Set {counted(nonzero.sum(), 'value')} on the diagonal to zero.")
    values[diagonal] = 0

    report(CHECKING, 0.5)
    if (negative := values < -tolerance).any():
        where, row, column = example(negative)
        if not clip_negative:
            raise InputError(
                f"A dissimilarity cannot be negative, but {where} holds {values[row, column]:g}. "
                "Correct it, or choose to set negative values to zero.",
                "clip_negative",
            )
        notes.append(f"Set {counted(negative.sum(), 'negative value')} to zero.")
    np.maximum(values, 0, out=values)

    report(CHECKING, 0.6)
    asymmetric = values - values.T > tolerance
    report(CHECKING, 0.75)
    asymmetric = asymmetric | asymmetric.T
    if asymmetric.any():
        where, row, column = example(asymmetric)
        if not symmetrize:
            raise InputError(
                f"The matrix is not symmetric: {where} holds {values[row, column]:.10g} and the opposite "
                f"cell {values[column, row]:.10g}. Correct it, or choose to average opposite cells.",
                "symmetrize",
            )
        notes.append(f"Averaged {counted(asymmetric.sum() // 2, 'pair')} of opposite cells that differed.")
    report(CHECKING, 0.9)
    return (values + values.T) / 2


def looks_like_matrix(table: Table) -> bool:
    """Whether a table is square, and symmetric, triangular or zero along its diagonal."""
    if table.is_matrix:
        return True
    frame = table.frame
    n_rows, n_columns = frame.shape
    if n_rows < 2 or abs(n_columns - n_rows) > 1:
        return False
    if frame.iloc[:, 0].astype(str).tolist() == list(frame.columns[1:]):
        return True
    if n_columns > n_rows or frame.dtypes.iloc[0].kind not in "if":
        frame = frame.iloc[:, 1:]
    size = min(*frame.shape, HINT_SIZE)
    if size < 3 or any(dtype.kind not in "if" for dtype in frame.dtypes):
        return False
    return has_matrix_pattern(frame.iloc[:size, :size].to_numpy(dtype=float))


def has_matrix_pattern(square: np.ndarray) -> bool:
    corner = square[:HINT_SIZE, :HINT_SIZE]
    known = ~np.isnan(corner)
    return bool(
        np.allclose(corner, corner.T, equal_nan=True, atol=0)
        or not corner.diagonal().any()
        or any(not np.triu(turned, 1).any() for turned in (known, known.T, known[::-1]))
    )
