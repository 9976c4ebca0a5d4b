import csv

import pytest

from planexec_kit.course.spreadsheet import write_csv
from planexec_kit.errors import KitError


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", "  =1", "\t1", "\r=1", "＝1"])
def test_a_formula_stays_text(tmp_path, text):
    write_csv(tmp_path / "out.csv", [text], [[text]])
    assert read(tmp_path / "out.csv") == [["'" + text], ["'" + text]]


def test_other_values_come_back_unchanged(tmp_path):
    write_csv(tmp_path / "out.csv", ["a", "b", "c", "d"], [[-3, 'say "hi",\nthen; go', None, "花"]])
    assert read(tmp_path / "out.csv")[1] == ["-3", 'say "hi",\nthen; go', "", "花"]


@pytest.mark.parametrize(("name", "marked"), [("Ana", False), ("Zoë", True)])
def test_a_byte_order_mark_only_where_excel_needs_it(tmp_path, name, marked):
    write_csv(tmp_path / "out.csv", ["learner"], [[name]])
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf") == marked


def test_a_missing_folder_is_a_clear_error(tmp_path):
    with pytest.raises(KitError, match="folder exists"):
        write_csv(tmp_path / "nowhere" / "out.csv", ["a"], [])
