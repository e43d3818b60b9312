import csv

import pytest

from tensornli.studies.tables import Estimate, Table


def latex_cells(table):
    lines = [line.removesuffix(r"\\") for line in table.latex().splitlines() if line.endswith(r"\\")]
    return [[cell.strip() for cell in line.split(" & ")] for line in lines]


def test_csv_keeps_every_digit_and_gives_an_interval_two_columns():
    rows = [("a,b", Estimate(1.256, (1, 2)), Estimate(0.5)), ("c", None, 1234), ("d", Estimate(3), -0.5)]
    assert list(csv.reader(Table("", ("name", "x %", "y"), rows).csv().splitlines())) == [
        ["name", "x %", "x % low", "x % high", "y"],
        ["a,b", "1.256", "1", "2", "0.5"],
        ["c", "", "", "", "1234"],
        ["d", "3", "", "", "-0.5"],
    ]


@pytest.mark.parametrize("text", ["=SUM(A1)", "+A1", "-1+A1", "@A1", "\t=A1"])
def test_csv_keeps_a_spreadsheet_from_running_text(text):
    assert list(csv.reader(Table("", [text], [[text]]).csv().splitlines())) == [["'" + text]] * 2


def test_csv_leaves_labels_that_are_no_formulas():
    assert Table("", ["a", "b", "c"], [["=", "-", "-1"]]).csv("\t") == "a\tb\tc\n=\t-\t-1\n"


def test_latex_is_a_booktabs_table_with_words_left_and_numbers_right():
    table = Table("", ("model", "fold", "n", "x"), [("m", "007", 1200, Estimate(-0.01, (-1, 1)))], left=2)
    lines = table.latex().splitlines()
    assert [line for line in lines if "&" not in line] == [
        r"\begin{tabular}{llrr}",
        r"\toprule",
        r"\midrule",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    assert latex_cells(table)[1] == ["m", "007", "1,200", "0.0 {[}-1.0, 1.0]"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (r"\input{x} #_$%~", r"\textbackslash{}input\{x\} \#\_\$\%\textasciitilde{}"),
        ("a&b", r"a\&b"),
        ("[1]*", "{[}1]{*}"),
        ("<|^", r"\ensuremath{<}\textbar{}\^{}"),
        ("ρ² ≥ 1", r"$\rho$$^2$ $\geq$ 1"),
        ("two\n\nlines", "two  lines"),
        ("1e3", "1e3"),
        ("\x01", ""),  # To tabulate, this cell would make its row a rule.
    ],
)
def test_latex_keeps_text_as_text(text, escaped):
    assert latex_cells(Table("", [text, "n"], [[text, 1]])) == [[escaped, "n"], [escaped, "1"]]


def test_a_table_without_rows_keeps_its_columns():
    table = Table("", ("a", "b"), [])
    assert table.csv() == "a,b\n"
    assert table.latex().startswith(r"\begin{tabular}{lr}")


def test_the_terminal_keeps_text_as_it_was_written():
    rows = [("007", "1.50"), ("  part", "1e3"), ("\x1b[2J", "")]
    assert Table("", ["word", "number"], rows).text().splitlines() == [
        "word     number",
        "-------  ------",
        "007        1.50",
        "  part      1e3",
        r"\x1b[2J",
    ]
    assert Table("Title", ["word", "n"], []).text() == "Title\nword  n\n----  -"
