"""A copy holds all of a learner's data, and nothing that is done to it reaches the original."""

import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import nbformat
import openpyxl
import pytest

from planexec_kit import KitError, ToolError
from planexec_kit.course.working_copy import copy_database, copy_table
from planexec_kit.course.workspace import course_files

ROOT = Path(__file__).parents[2]
CLUB = "Name,Town,Fee\nZoë,Köln,007\nJosé,,-1.50\n"
MEMBERS = [
    {"Name": "Zoë", "Town": "Köln", "Fee": "007"},
    {"Name": "José", "Town": "", "Fee": "-1.50"},
]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A made-up home. Ann's row is still in the database's log, as after a crash."""
    home = tmp_path / "home"
    for folder in home, tmp_path / "notebooks":
        folder.mkdir()
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(tmp_path / "notebooks")
    with closing(sqlite3.connect(home / "live.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript("CREATE TABLE members (name TEXT); INSERT INTO members VALUES ('Ann')")
        for ending in "", "-wal":
            shutil.copy(home / f"live.db{ending}", home / f"club.db{ending}")
    (home / "club.csv").write_text(CLUB, encoding="utf-8")
    for kind in "csv", "db":
        (home / f"link.{kind}").symlink_to(f"club.{kind}")
    (home / "hard.csv").hardlink_to(home / "club.csv")
    (home / "hard.db").hardlink_to(home / "live.db")
    return home


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def copy_of(text, encoding="utf-8", column="Name"):
    Path("mine.csv").write_bytes(text.encode(encoding))
    return copy_table("mine.csv", column)


def delete_members(database):
    with closing(sqlite3.connect(database)) as db, db:
        return db.execute("DELETE FROM members").rowcount


@pytest.mark.parametrize("name", ["{}/club", "../home/club", "~/club", "~/link", "~/hard"])
@pytest.mark.parametrize("kind", [str, Path])
def test_however_a_file_is_named_only_its_copy_changes(home, name, kind):
    before = everything_in(home)
    table = copy_table(kind(f"{name.format(home)}.csv"), "Name")
    assert table.read() == MEMBERS
    table.save([])
    assert table.read() == []
    assert delete_members(copy_database(kind(f"{name.format(home)}.db"))) == 1
    assert everything_in(home) == before


def test_a_new_copy_replaces_no_earlier_one_even_if_that_is_its_original():
    first = copy_table("~/club.csv", "Name")
    first.save(MEMBERS[:1])
    assert copy_table("~/club.csv", "Name").read() == MEMBERS
    copy_table(first.path, "Name").save([])
    assert first.read() == MEMBERS[:1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLUB.replace("\n", "\r\n"), "utf-8-sig"),
        (CLUB.replace(",", ";"), "cp1252"),
        (CLUB.replace(",", "\t"), "utf-16"),
        (CLUB.replace(",", ", "), "utf-8"),
        (CLUB.replace("\n", ",,\n"), "utf-8"),
        (f"Our members,,\n,,\n{CLUB},,\nTotal,,5.50\n", "utf-8"),
    ],
)
def test_a_table_is_read_as_people_save_it(text, encoding):
    assert copy_of(text, encoding).read() == MEMBERS


@pytest.mark.parametrize(
    ("text", "names", "line"),
    [
        ("ID,Name\n1,Ann\n,Cy\n2,Bo\n", ["Ann", "Cy", "Bo"], 3),
        ("Name,Fee\nAnn,1\nBo,2\n\nCy Young,\n", ["Ann", "Bo", "Cy Young"], 5),
        ("Name,Fee\nAnn,1\nBo,2\nTotal,3\n\nSaved today,\n", ["Ann", "Bo", "Saved today"], 6),
    ],
)
def test_a_row_that_may_be_a_comment_is_kept_and_named(text, names, line, caplog):
    assert [row["Name"] for row in copy_of(text).read()] == names
    [warning] = caplog.messages
    assert warning.startswith(f"Kept, but they may be comments: line {line}.")


def test_the_copy_keeps_the_separator_for_the_spreadsheet_that_saved_it():
    assert copy_of("Name;Fee\nZoë;1,50").path.read_bytes() == (
        '"Name";"Fee"\r\n"Zoë";"1,50"\r\n'.encode("utf-8-sig")
    )


def test_a_column_with_no_name_or_a_repeated_one_is_kept():
    assert copy_of("Name,,Tag,Tag,\nAnn,a,b,c,d").read() == [
        {"Name": "Ann", "(2)": "a", "Tag": "b", "Tag (4)": "c", "(5)": "d"}
    ]


def test_a_workbook_becomes_a_csv_file():
    book = openpyxl.Workbook()
    for row in ["Our members"], [], ["Name", "Fee"], ["Ann", 7], ["Bo", None, "new"]:
        book.active.append(row)
    book.save("club.xlsx")
    copy = copy_table("club.xlsx", "Name")
    assert copy.path.name == "club.csv"
    assert copy.read() == [
        {"Name": "Ann", "Fee": "7", "(3)": ""},
        {"Name": "Bo", "Fee": "", "(3)": "new"},
    ]


def test_saved_text_comes_back_whole_and_is_no_formula():
    copy = copy_of(CLUB)
    rows = [{"Name": "=1+A1", "Town": 'Two\n"lines", here', "Fee": "-1.50", "@new": "+44 20 7"}]
    copy.save(rows)
    assert copy.read() == rows
    for cell in '"\'=1+A1"', '"\'@new"', '"-1.50"', '"+44 20 7"':
        assert cell in copy.path.read_text(encoding="utf-8")


@pytest.mark.parametrize("cell", ["'-5", "'=x", "''=x", "'@ann", "'tis", "'", "=x", "-5"])
def test_an_apostrophe_of_the_originals_is_kept(cell):
    copy = copy_of(f"Name,{cell}\nAnn,{cell}\n")
    copy.save(copy.read())
    assert copy.read() == [{"Name": "Ann", cell: cell}]


def test_an_empty_line_that_is_typed_into_the_copy_is_no_row():
    copy = copy_of(CLUB)
    copy.path.write_bytes(copy.path.read_bytes() + b"\n")
    assert copy.read() == MEMBERS


def test_a_save_that_fails_loses_nothing(monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    copy = copy_of(CLUB)
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(ToolError, match="Close any program"):
        copy.save([])
    assert copy.read() == MEMBERS
    assert list(copy.path.parent.iterdir()) == [copy.path]


@pytest.mark.parametrize(
    ("copy", "arguments", "said"),
    [
        (copy_table, ["~/clubs.csv", "Name"], "Check the path"),
        (copy_table, ["~", "Name"], "It is a folder"),
        (copy_table, ["~/club.db", "Name"], "SQLite database"),
        (copy_table, ["~/club.csv", "Ticket"], "The columns are 'Name', 'Town', 'Fee'"),
        (copy_table, ["~/club.csv", "name"], "No column is called 'name'"),
        (copy_database, ["~/club.csv"], "use copy_table"),
        (copy_database, ["file:../home/club.db?mode=rw"], "There is no file"),
        (copy_database, [":memory:"], "There is no file"),
        (copy_database, [".."], "There is no file"),
    ],
)
def test_what_cannot_be_copied_is_refused_and_leaves_nothing(tmp_path, copy, arguments, said):
    before = everything_in(tmp_path)
    with pytest.raises(KitError, match=said):
        copy(*arguments)
    assert everything_in(tmp_path) == before


@pytest.mark.parametrize("name", ["live.db", "live.db-wal", "live.db-journal"])
def test_a_folder_that_holds_any_part_of_such_a_database_is_refused(name):
    Path(name).write_bytes(b"mine")
    with pytest.raises(KitError, match=f"{name} exists already"):
        copy_database("~/live.db", ".")
    assert everything_in(Path()) == {Path(name): b"mine"}


def test_a_database_that_changes_as_it_is_copied_is_refused_until_it_rests(home, monkeypatch):
    copy_file = shutil.copyfile

    def copy_and_write(original, copy):
        copy_file(original, copy)
        with closing(sqlite3.connect(home / "live.db")) as db, db:
            db.execute("INSERT INTO members VALUES (zeroblob(9000))")

    monkeypatch.setattr(shutil, "copyfile", copy_and_write)
    with pytest.raises(KitError, match="changed as it was copied"):
        copy_database("~/live.db", ".")
    monkeypatch.setattr(shutil, "copyfile", copy_file)
    assert delete_members(copy_database("~/live.db", ".")) == 2


def test_copies_are_not_published_with_the_course(tmp_path):
    copy_of(CLUB)
    assert course_files(tmp_path) == [tmp_path / "notebooks/mine.csv"]


def test_the_capstones_advice_gives_a_whole_copy(home):
    notebook = nbformat.read(ROOT / "exercises/capstone.ipynb", as_version=4)
    capstone = "\n".join(each.source for each in notebook.cells)
    [advice] = re.findall(r"\*\*If a tool has to change a .*", capstone)
    code = [each for each in re.findall("`(.*?)`", advice) if re.match("from |copy =", each)]
    before, names = everything_in(home), {"tempfile": tempfile}
    exec("\n".join(code).replace("shop.db", "~/link.db"), names)
    assert delete_members(names["copy"]) == 1
    assert everything_in(home) == before
    shutil.rmtree(Path(names["copy"]).parent)
