import pytest

from credal_lab.files.reading import looks_like_matrix, read_dissimilarities, read_table
from evcore.errors import InputError

MATRIX = [[0, 2, 5], [2, 0, 4], [5, 4, 0]]


def lines(text):
    return text.replace("/", "\n").encode()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,2,5/2,0,4/5,4,0", "123"),
        (",2,5/2,,4/5,4,", "123"),
        ("0/2 0/5 4 0", "123"),
        ("2/5,4", "123"),
        ("2,,/5,4,", "123"),
        ("0,2,5/0,4/0", "123"),
        ("0,2,5/,0,4/,,0", "123"),
        ("2,5/4", "123"),
        (",2,5/,,4", "123"),
        ("1,2,3/0,2,5/2,0,4/5,4,0", "123"),
        ("7,0,2,5/8,2,0,4/9,5,4,0", "789"),
        (",7,8,9/7,0,2,5/8,2,0,4/9,5,4,0", "789"),
        ("id,7,8,9/7,0,2,5/8,2,0,4/9,5,4,0", "789"),
        ("7 8 9/7 0 2 5/8 2 0 4/9 5 4 0", "789"),
        ("1 2/2 2/3 5 4", "123"),
        ("a,b,c/0,2,5/2,0,4/5,4,0", "abc"),
        ("a,b,c/2/5,4", "abc"),
        ("a,0,2,5/b,2,0,4/c,5,4,0", "abc"),
        ("a b c/a 0 2 5/b 2 0 4/c 5 4 0", "abc"),
        ("Road distances//town;a;b;c/a;0;2,0;5/b;2;0;4/c;5;4;0", "abc"),
        (",c,a,b/a,5,0,2/b,4,2,0/c,0,5,4", "abc"),
        (",a,b,c/a,0,NA,NA/b,2,0,NA/c,5,4,0", "abc"),
        (",a,b,c/a,-,2,5/b,,-,4/c,,,-", "abc"),
        (",a,b,c/a/b,2/c,5,4", "abc"),
        (",a,b,c/b,2/c,5,4", "abc"),
        (",a,b,c/a,,2,5/b,,,4", "abc"),
        (",b,c/a,2,5/b,,4", "abc"),
        ("  a b/b 2/c 5 4", "abc"),
        ("a,0/b,2,0/c,5,4,0", "abc"),
        ("Distances/a,0/b,2,0/c,5,4,0", "abc"),
        ("a/b,2/c,5,4", "abc"),
        ("a,2,5/b,4/c", "abc"),
        ("3/a 0 2 5/b 2 0 4/c 5 4 0", "abc"),
        ("3/a/b 2/c 5 4", "abc"),
    ],
)
def test_layouts(text, names):
    frame = read_dissimilarities(lines(text)).frame
    assert frame.to_numpy().tolist() == MATRIX
    assert list(frame.columns) == list(names)
    assert set(map(str, frame.dtypes)) == {"float64"}


@pytest.mark.parametrize(
    ("rows", "option", "cell", "repaired"),
    [
        ("0,1,5/3,0,4/5,4,0", "symmetrize", 'row "a", column "b"', MATRIX),
        ("0,2,5/2,1,4/5,4,0", "zero_diagonal", 'row "b", column "b"', MATRIX),
        ("0,2,5/2,0,/5,4,0", "fill_gaps", 'row "b", column "c"', MATRIX),
        ("0,2,?/2,0,4/?,4,0", "fill_gaps", 'row "a", column "c"', [[0, 2, 3], [2, 0, 4], [3, 4, 0]]),
        ("0,-2,5/-2,0,4/5,4,0", "clip_negative", 'row "a", column "b"', [[0, 0, 5], [0, 0, 4], [5, 4, 0]]),
        ("6,4,1/4,6,2/1,2,6", "similarities", 'row "a", column "a"', MATRIX),
    ],
)
def test_fault_is_named_and_repaired(rows, option, cell, repaired):
    data = lines("a,b,c/" + rows)
    with pytest.raises(InputError, match=cell) as refusal:
        read_dissimilarities(data)
    assert refusal.value.option == option
    table = read_dissimilarities(data, **{option: True})
    assert table.frame.to_numpy().tolist() == repaired
    assert len(table.notes) == 1
    assert table.options[option] is True


@pytest.mark.parametrize("text", ["1/.5,1/-.25,0,1", ".5/-.25,0"])
def test_triangle_of_correlations(text):
    frame = read_dissimilarities(lines(text), similarities=True).frame
    assert frame.to_numpy().tolist() == [[0, 0.5, 1.25], [0.5, 0, 1], [1.25, 1, 0]]


def test_rounding_errors_are_not_faults():
    values = read_dissimilarities(lines("1e-17,0.3/0.30000000000000004,0")).frame.to_numpy()
    assert values[0, 0] == 0
    assert values[0, 1] == values[1, 0] == pytest.approx(0.3)


def test_repeated_names_are_numbered():
    assert list(read_dissimilarities(lines(",a,a/a,0,1/a,1,0")).frame.columns) == ["a", "a (2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y/1.5,2/3,4/5,6/7,8", "4 rows and 2 columns"),
        ("x,y/1.5,2/3,4/5,6", "3 rows and 2 columns"),
        ("a,b,c/0,2,5/2,0,far/5,4,0", 'Line 3 holds "far"'),
        ("0,inf/inf,0", "not a finite number"),
        ("0", "at least two"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_dissimilarities(lines(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,2,5/2,0,4/5,4,0", True),
        ("0/2 0/5 4 0", True),
        ("0,2,5/0,4/0", True),
        ("a,0,2,5/b,2,0,4/c,5,4,0", True),
        (",a,b,c/a,0,,/b,2,0,/c,5,4,0", True),
        ("x,y,z/1,2,3/4,5,6/7,8,9", False),
        ("x,y,kind/1,2,a/2,1,b/3,3,a", False),
    ],
)
def test_hint(text, expected):
    assert looks_like_matrix(read_table(lines(text))) is expected
