"""A heading for each source, above the names of its classes."""

import io

import pandas as pd
import pytest

from evcore import InputError, read_table

BODY = "p1,0.7,0.3,0.2,0.7,0.1,1\np2,0.4,0.6,0.5,0.3,0.2,2\np3,0.1,0.9,0.6,0.1,0.3,1\n"
CLEAN = read_table(f"id,a: cold,a: flu,b: cold,b: flu,b: Ω,truth\n{BODY}".encode()).frame
HEADERS = {
    "blank": ",a,,b,,,\nid,cold,flu,cold,flu,Ω,truth\n",
    "cut short": ",a,,b\nid,cold,flu,cold,flu,Ω,truth\n",
    "repeated": ",a,a,b,b,b,\nid,cold,flu,cold,flu,Ω,truth\n",
    "others above": "id,a,,b,,,truth\n,cold,flu,cold,flu,Ω,\n",
    "others above, cut short": "id,a,a,b,b,b,truth\n,cold,flu,cold,flu,Ω\n",
    "others in both": "id,a,a,b,b,b,truth\nid,cold,flu,cold,flu,Ω,truth\n",
    "a title of two cells": "Trial,seven,,,,,\nid,a,a,b,b,b,truth\nid,cold,flu,cold,flu,Ω,truth\n",
    "no units": ",a,,b,,,\nid,cold,flu,cold,flu,Ω,truth\n,-,-,-,-,-,\n",
    "a title": "Trial 7\n\n,a,,b,,,\nid,cold,flu,cold,flu,Ω,truth\n",
}


@pytest.mark.parametrize("header", HEADERS)
def test_both_rows_name_the_columns(header):
    content = (HEADERS[header] + BODY).encode()
    table = read_table(content)
    assert table.frame.equals(CLEAN)
    assert read_table(content, **table.options).frame.equals(CLEAN)


@pytest.mark.parametrize("write", ["to_csv", "to_excel"])
@pytest.mark.parametrize("classes", [["cold", "flu"], [0, 1]], ids=str)
def test_the_levels_that_pandas_writes(write, classes):
    columns = pd.MultiIndex.from_product([["a", "b"], classes])
    frame = CLEAN.set_index("id").iloc[:, :4].set_axis(columns, axis=1)
    file = io.BytesIO()
    getattr(frame, write)(file)
    assert read_table(file.getvalue()).frame.equals(
        frame.set_axis(columns.map("{0[0]}: {0[1]}".format), axis=1).reset_index()
    )


@pytest.mark.parametrize(
    ("upper", "columns"), [(",,a,,b,,", "2"), (",a,,,,b,", "2, 3, 4, 5"), ("id,a,a,a,a,b,", "2, 3, 4, 5")]
)
def test_headings_that_leave_it_open_are_refused(upper, columns):
    content = f"{upper}\nid,cold,flu,cold,flu,Ω,truth\n{BODY}".encode()
    with pytest.raises(InputError, match=f"whose these columns are: {columns}\\."):
        read_table(content)
    assert len(read_table(content, skip_rows=1).frame) == 3


@pytest.mark.parametrize(
    "header",
    ["id,u,v,w,x,y,z\n,cm,cm,kg,kg,s,s\n", ",left,,right,,,\nid,u,v,w,x,y,z\n"],
    ids=["units", "groups"],
)
def test_a_row_that_names_every_column_stands_alone(header):
    assert list(read_table((header + BODY).encode()).frame) == ["id", *"uvwxyz"]


def test_a_title_is_no_heading_of_a_name_that_slipped_in_twice():
    table = read_table(f"Made by,Ann,,,,,\nid,u,u,w,x,y,z\n{BODY}".encode())
    assert list(table.frame) == ["id", "u", "u (2)", *"wxyz"]
