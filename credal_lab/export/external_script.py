"""The lines of a script that read results from elsewhere, and match them as the page did."""

from credal_lab.analysis.analysis import Analysis
from credal_lab.inputs.external import (
    PARTITION_COLUMNS,
    PREDICTION_COLUMNS,
    ExternalResults,
    complement_of,
    label_keywords_of,
    read_external,
)
from credal_lab.inputs.external_classes import paired_classes, pairing_of
from credal_lab.inputs.matching.columns import ResultColumns


def external_lines(result: Analysis) -> list[str]:
    """They end with `masses`, whose index gives their rows."""
    supervised = result.task.supervised
    found = read_external(result.setup, PREDICTION_COLUMNS if supervised else PARTITION_COLUMNS)
    columns = found.columns
    lines = [*reading_lines(found, result), "results = results.sort_index()", masses_line(columns)]
    classes = "masses.classes"
    if supervised:
        pairing = pairing_of(result.setup, columns)
        classes = repr(paired_classes(pairing, len(found.masses.classes), result.data))
        if columns.kind == "labels":
            classes = f"[{pairing.classes!r}[name] for name in masses.classes]"
    lines.append(
        f"masses = evcore.Masses(pd.DataFrame(masses.values, results.index), masses.focal, {classes})"
    )
    return lines


def reading_lines(found: ExternalResults, result: Analysis) -> list[str]:
    """They end with `results`: the columns of one source, indexed by the table's rows."""
    columns = found.columns
    header = f"header={found.source.table.options.get('header')}"
    is_the_table = found.source.digest == result.source.digest
    table = "table" if is_the_table else f"evcore.read_table({found.source.title!r}, {header})"
    lines = [
        f"results = {table}.frame.copy()",
        *_indexing(found, result),
        f"results = results.loc[results.index.isin(data.rows), {list(columns.names)!r}].dropna(how='all')",
        "results = results.set_axis(list(results.index))",
    ]
    if columns.members and columns.members != columns.names:
        lines.append(f"results.columns = {list(columns.members)!r}")
    if columns.kind == "risk":
        lines.append(
            f"results[{complement_of(columns)!r}] = {columns.full_scale} - results[{columns.names[0]!r}]"
        )
    return lines


def masses_line(columns: ResultColumns) -> str:
    keywords = ", ".join(f"{name}={value!r}" for name, value in label_keywords_of(columns).items())
    return f"masses = evcore.read_labels(results, {keywords})"


def _indexing(found: ExternalResults, result: Analysis) -> list[str]:
    key = found.key
    frame = result.data.table.frame
    if key.column is None:
        return [] if len(found.rows) == len(frame) else ["results.index = sorted(set(data.rows))"]
    if key.first_number is not None:
        return [f"results.index = results[{key.column!r}].astype(int) - {key.first_number}"]
    ids = f"table.frame[{key.table_column!r}]" if key.table_column else "table.frame.columns"
    return [
        "as_id = lambda cell: (f'{cell:.15g}' if isinstance(cell, float) else str(cell)).lstrip('0')",
        f"rows = {{as_id(cell): row for row, cell in enumerate({ids}) if pd.notna(cell)}}",
        f"results.index = [rows.get(as_id(cell), -1) for cell in results[{key.column!r}]]",
    ]
