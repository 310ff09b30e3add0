"""Random tables, written in random dialects, come back exactly."""

import csv
import io

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from credal_lab.files.reading import read_table
from evcore.errors import InputError

# One letter case and no runs of spaces, so that no two words are merged; no word spells a number or a gap.
ENDINGS = [space + sign for space in ("", " ") for sign in "kwzéß,;|\"'<*="]
WORDS = st.builds(
    lambda first, rest: first + "".join(rest),
    st.sampled_from("kwzé"),
    st.lists(st.sampled_from(ENDINGS), max_size=5),
)
VALUES = {
    "int64": st.integers(-(10**15) + 1, 10**15 - 1),
    "float64": st.floats(),
    "str": WORDS,
}


@st.composite
def frames(draw):
    n_rows = draw(st.integers(1, 8))
    kinds = draw(
        st.permutations(["int64", *draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4))])
    )
    names = draw(st.lists(WORDS, min_size=len(kinds), max_size=len(kinds), unique=True))
    columns = [pd.Series(draw(st.lists(VALUES[k], min_size=n_rows, max_size=n_rows)), dtype=k) for k in kinds]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    frame=frames(),
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    gap=st.sampled_from(["NA", "?", "#N/A", ""]),
    quote_all=st.booleans(),
    preamble=st.sampled_from(["", "Survey\n\n", "# exported today\n"]),
)
def test_round_trip(frame, separator, decimal, encoding, line_end, gap, quote_all, preamble):
    def written(value):
        if not isinstance(value, float):
            return str(value)
        return gap if pd.isna(value) else repr(value).replace(".", decimal)

    text = io.StringIO()
    text.write(preamble.replace("\n", line_end))
    rows = [
        list(frame.columns),
        *([written(value) for value in row] for row in frame.itertuples(index=False)),
    ]
    for row in rows:
        # A bare sign in a word could as well be the separator, so such rows are quoted.
        is_doubtful = any(set(cell) & set(",;| ") for cell in row if cell[:1].isalpha()) or "" in row
        quoting = csv.QUOTE_ALL if quote_all or is_doubtful else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerow(row)
    data = text.getvalue().encode(encoding)

    # Random letters belong to no language, so nothing could tell their code page.
    options = {"encoding": encoding} if encoding == "cp1252" else {}
    try:
        table = read_table(data, **options)
    except InputError as refusal:
        assert refusal.option == "decimal"
        table = read_table(data, decimal=decimal, **options)
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)


def test_quoted_names_settle_spaces_against_decimal_commas():
    table = read_table(b'"n" "size, cm" "kind"\n' + b"1 2,5 a\n" * 4)
    assert table.frame.iloc[0].to_dict() == {"n": 1, "size, cm": 2.5, "kind": "a"}
