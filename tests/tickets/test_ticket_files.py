import io
import json
import zipfile
from itertools import pairwise

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from planexec_kit.errors import KitError
from planexec_kit.tickets import Ticket, read_tickets

CLEAN = "id,text,category\n1,Money back,refund\n2,Locked out,password\n3,Broken mug,refund\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
INTENTS = [["refund"], ["password"], ["refund"]]


@pytest.fixture
def read(tmp_path):
    """The intents of each ticket in a file that holds these bytes, this text or this JSON."""

    def read(content, name="export", **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [ticket.intents for ticket in read_tickets(path, **options)]

    return read


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def edited(book, old, new):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(content, "w") as target:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return content.getvalue()


BOOK = workbook(Tickets=ROWS)
SAME_TICKETS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace("Money back", "Money, back, now"),
    "tabs": CLEAN.replace(",", "\t").replace("Money", '"Money"'),
    "pipes": CLEAN.replace(",", " | "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "line breaks in text": CLEAN.replace("Money back", '"Money,\n\n""back""\u2028"'),
    "inch mark": CLEAN.replace("Broken mug", '5" mug'),
    "huge cell": CLEAN.replace("Money", "x" * 200_000),
    "title": "[Export] Week 12, all queues\n\n" + CLEAN,
    "note that names a column": "Type,Weekly export\n" + CLEAN,
    "note as wide as the header": "Queue,Billing,Week 12\n" + CLEAN,
    "notes set apart": "Queue,Billing\n\nText,Type\na,refund\nb,password\nc,refund",
    "note that names a column of two": "Type,Weekly\nid,type\n1,refund\n2,password\n3,refund",
    "first subject is Label": CLEAN.replace("Money back", "Label"),
    "name in brackets": CLEAN.replace("category", "Custom field (Request Type)"),
    "name beside brackets": CLEAN.replace("category", "Category [list]"),
    "units": CLEAN.replace("category\n", "category\n(no.),,\n"),
    "blank rows": CLEAN.replace("password\n", "password\n\n,,\n"),
    "total": CLEAN + "Total,3,\n",
    "closing note": CLEAN + "\nExported on Monday\n",
    "trailing separators": CLEAN.replace("refund", "refund,,"),
    "joined exports": CLEAN.replace("3,", "\ufeffid,text,category\n3,"),
    "fence": f"```csv\n{CLEAN}```\n",
    "one column": "Issue Type\nrefund\npassword\nrefund",
    "notes above one column": "sep=,\n# Exported: Monday\nType\nrefund\npassword\nrefund",
    "colours": CLEAN.replace("password", "\x1b[1;32mpassword\x1b[0m").replace("mug", "café"),
    "spellings": "TYPE\nRefund.\npassword\n refund\u200b \n",
    "empty rival column": CLEAN.replace("category", "category,Tags"),
    "intent beats type": "type,intent\na,refund\nb,password\nc,refund",
    "array": RECORDS,
    "lines": LINES,
    "pages": json.dumps({"tickets": RECORDS[:2]}) + json.dumps({"tickets": RECORDS[2:]}),
    "list of pages": [{"tickets": RECORDS[:2]}, {"tickets": RECORDS[2:]}],
    "wrapper": {"type": "list", "tickets": RECORDS, "users": [{"type": "agent"}]},
    "deep wrapper": {"response": {"week": RECORDS, "errors": []}},
    "jira": {"issues": [{"fields": {"issuetype": {"name": name}}} for [name] in INTENTS]},
    "github": [{"user": {"type": "User"}, "labels": [{"name": name}]} for [name] in INTENTS],
    "by id": {record["id"]: record for record in RECORDS},
    "by column": {"category": ["refund", "password", "refund"], "id": [1, 2, 3]},
    "pandas": {"category": {"0": "refund", "1": "password", "2": "refund"}},
    "pandas split": {"columns": ROWS[0], "data": ROWS[1:]},
    "json grid": ROWS,
    "xlsx": BOOK,
    "xlsx later sheet": workbook(Notes=[["Read me"]], Data=[["Week 12"], [], *ROWS]),
    "xlsx hidden sheet": workbook(Data=ROWS, Lists=[["Category"], ["a"]], hidden=["Lists"]),
    "xlsx wrong size": edited(BOOK, b'ref="A1:C4"', b'ref="A1:A1"'),
}


@pytest.mark.parametrize("form", SAME_TICKETS)
def test_every_form_gives_the_clean_result(read, form):
    assert read(SAME_TICKETS[form]) == INTENTS


REFUSED = {
    "is empty": b"",
    "no tickets": "id,category\n",
    "holds no tickets": {"tickets": []},
    r"No column looks like.*'id', 'kind'.*column=": "id;kind\n1;refund\n2;label\n3;refund\n",
    "'Type', 'Tags'.*column=": "Type,Tags\nbug,vip\n",
    "line 2 opens a double quote": CLEAN.replace("Money", '"Money'),
    "at line 2 opens": CLEAN.replace("Money", '"Money').replace("Broken", '"Broken'),
    "line 4 opens": CLEAN.replace("Broken", '"Broken'),
    "Line 3 has 4 cells": CLEAN.replace("Locked out", "Locked, out"),
    "Lines 3 and 4 look like one row": CLEAN.replace("Locked out", "Locked\nout"),
    "Line 3, column .* not valid JSON": LINES[:-9],
    "Ticket 2 is not a JSON object": [RECORDS[0], 7],
    "More than one list.*'open', 'closed'": {"open": RECORDS, "closed": RECORDS},
    "nested too deeply": "[" * 200_000,
    "'May', 'June'.*sheet=": workbook(May=ROWS, June=ROWS),
    "damaged or cut short": BOOK[:-99],
    "sheet spans over": edited(BOOK, b'<row r="4"', b'<row r="4000000000"'),
    "not an xlsx": b"PK\x05\x06" + bytes(18),
    r"old \.xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "web page": "<html><table>",
    "not look like a text file": b"\x89PNG" + bytes(range(256)) + b"\0\0\0\0\1\1" * 50,
    "is not utf-16": CLEAN.encode("utf-16")[:-1],
}


def test_a_mix_of_encodings_is_never_read_in_silence(read, caplog):
    """Which of the two messages it gets depends on chardet's version."""
    try:
        read("type\ncafé\n".encode() + "café\n".encode("cp1252"))
    except KitError as refusal:
        message = str(refusal)
    else:
        message = caplog.text
    assert 'Save it as "CSV UTF-8"' in message


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, cause):
    with pytest.raises(KitError, match=f"export: .*{cause}"):
        read(REFUSED[cause])


WORDS = {
    "cp1252": "café Rückgabe Größe contraseña devolução don’t €5 été Ändern återbetalning créée",
    "cp1251": "возврат Пароль адрес ВОЗВРАТ Оплата доставка вход счёт Ошибка рахунок",
    "cp932": "返金 パスワード 住所 住所変更 配送 請求 ログイン その他 お問い合わせ 解約 不具合",
    "cp936": "退款 密码 地址 修改地址 发票 物流 投诉 退货 登录 其他 咨询 账户 支付 订单",
}


@pytest.mark.parametrize(("code_page", "words"), WORDS.items(), ids=WORDS)
def test_two_words_are_enough_to_tell_the_code_page(read, caplog, code_page, words):
    for first, second in pairwise(words.split()):
        content = f"id,type\r\n1,{first}\r\n2,{second}\r\n".encode(code_page)
        assert read(content) == [[first], [second]]
    assert f"read as {code_page}".replace("cp936", "gb18030") in caplog.text


EXPORTS = {  # Subject and category, in the code page that Excel would use.
    "German": ("cp1252", "Paket beschädigt;Rückgabe|Wo bleibt es?;Lieferung|Zu groß;Rückgabe"),
    "French": ("cp1252", "Colis abîmé;Échange|Débité de 20 €;Paiement|Où est-il ?;Délai"),
    "Spanish": ("cp1252", "No llegó;Envío|¿Y mi dinero?;Devolución|No puedo entrar;Contraseña"),
    "English": ("cp1252", "I can’t log in;Password|Charged £20 twice;Refund – card|Hi;Other"),
    "Russian": ("cp1251", "Верните деньги;Возврат|Не могу войти;Пароль|Где заказ?;Доставка"),
    "Japanese": ("cp932", "返金してください;返金|ログインできません;パスワード|届きません;配送"),
    "Chinese": ("cp936", "我要退款;退款|无法登录;密码|包裹还没有到;物流"),
}
UTFS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "utf-32-be",
]


@pytest.mark.parametrize("language", EXPORTS)
def test_a_small_export_in_each_documented_encoding(read, caplog, language):
    code_page, tickets = EXPORTS[language]
    rows = [f"410{n};02/03/2026;{ticket}" for n, ticket in enumerate(tickets.split("|"))]
    text = "\r\n".join(["Ticket ID;Created;Subject;Category", *rows, ""])
    expected = [[row.split(";")[-1]] for row in rows]
    for encoding in UTFS:
        assert read(text.encode(encoding)) == expected
    assert not caplog.text
    assert read(text.encode(code_page)) == expected
    assert "not UTF-8" in caplog.text


@pytest.mark.parametrize("english_rows", [0, 2_000])
@pytest.mark.parametrize(
    ("code_page", "labels"),
    [("cp936", ["退款", "物流延误", "登录问题"]), ("cp1251", ["Возврат", "Доставка", "Оплата"])],
)
def test_english_subjects_do_not_decide_the_code_page(tmp_path, code_page, labels, english_rows):
    column = ["Other"] * english_rows + labels
    rows = [f"{n},Please help with my recent order,{label}" for n, label in enumerate(column)]
    path = tmp_path / "export.csv"
    path.write_text("\n".join(["ID,Subject,Category", *rows]), encoding=code_page)
    assert [label for ticket in read_tickets(path) for label in ticket.intents] == column


@pytest.mark.parametrize("remark", [",,checked", ",Checked 3 May,", "checked,,", ",,,checked"])
@pytest.mark.parametrize("line", [3, 5])
@pytest.mark.parametrize("is_workbook", [False, True])
def test_a_remark_among_the_tickets_is_left_out_and_named(read, caplog, remark, line, is_workbook):
    lines = CLEAN.replace("category", "category,notes").splitlines()
    lines.insert(line - 1, remark)
    rows = [each.split(",") for each in lines]
    assert read(workbook(Data=rows) if is_workbook else "\n".join(lines)) == INTENTS
    assert f"look like comments and have no id: line {line}." in caplog.text


@pytest.mark.parametrize(
    "content", [CLEAN + ",By Ann,checked", CLEAN.replace("id,", "nr,") + ",,checked"]
)
def test_a_row_that_may_be_a_ticket_is_counted_and_named(read, caplog, content):
    assert read(content) == [*INTENTS, ["checked"]]
    assert "Kept, but they may be comments: line 5." in caplog.text


@pytest.mark.parametrize(
    "content", ["id,type\n,a\n,b\n3,c", "key,type\nA,a\nB,b\nC,", "text,type\nHi,a\nHo,b\nHm,"]
)
def test_a_sparse_table_keeps_its_tickets(read, caplog, content):
    assert len(read(content)) == 3
    assert not caplog.text


def test_plain_ascii_needs_no_note(read, caplog):
    assert read(CLEAN) == INTENTS
    assert not caplog.text


def test_options_settle_what_is_unclear(read):
    assert read("type\nhasło\n".encode("cp1250"), encoding="cp1250") == [["hasło"]]
    assert read("Type,My Tags\nbug,vip\n", column="my tags") == [["vip"]]
    assert read([{"user": {"type": "bot"}}], column="user.type") == [["bot"]]
    assert read(workbook(May=ROWS[:2], June=ROWS), sheet="june") == INTENTS


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"column": "kind"}, "No column is called 'kind'.*'category'"),
        ({"encoding": "klingon"}, "no text encoding called"),
        ({"sheet": "May"}, "not a workbook"),
    ],
)
def test_a_wrong_option(read, options, cause):
    with pytest.raises(KitError, match=cause):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Key,Labels,Labels\nA,x,y\nB,,y\nC,x,X\nD,,", [["x", "y"], ["y"], ["x"], []]),
        (
            "Tags\n\"vip, good first issue\"\n\"['a', 'b']\"\n[]",
            [["vip", "good first issue"], ["a", "b"], []],
        ),
        ('Category\n"Billing, payments"', [["Billing, payments"]]),
        ("id,text,type\n1,a\n2,b\n3,c,N/A\n4,d,x", [[], [], [], ["x"]]),
        ("text,type\nTotal,\nHi,label\nHo,total", [[], ["label"], ["total"]]),
        ([{"type": None}, {"id": 2}, {"type": 404}], [[], [], ["404"]]),
        ({"id": 1, "type": "bug", "comments": [{"text": "hi"}]}, [["bug"]]),
        ([{"type": "a\x1b[2J\x9b\u202e\ud800\nb"}], [["a [2J b"]]),
        ("type\nBug\nBUG\nBug\ncafe\u0301\ncafé", [["Bug"]] * 3 + [["café"]] * 2),
    ],
)
def test_labels(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    "content",
    [
        "id,subject,kind\n1,Label,refund\n2,Hello,password\n",
        "subject,kind\nLabel,refund\nHello,password\n",
        ",subject,kind\n0,Label,refund\n1,Hello,password\n",
        "id,subject,kind\n\nHD-1,Label,refund\n\nHD-2,Hello,password\n",
        "1,Label,refund\n2,Hello,password\n",
        "kind\nrefund\nLabel\npassword\n",
        workbook(Data=[["subject", "kind"], ["Label", "refund"], ["Hello", "password"]]),
    ],
    ids=["ids", "words", "unnamed index", "spaced", "no header", "one column", "xlsx"],
)
def test_a_ticket_is_never_taken_for_the_header(read, content):
    with pytest.raises(KitError, match="No column looks like the intent"):
        read(content)
    with pytest.raises(KitError, match="No column is called 'refund'"):
        read(content, column="refund")


@pytest.mark.parametrize(
    "rival", ["Custom field (Request Type)", "Category [list]", "種別（必須）"]
)
def test_a_name_with_brackets_is_a_rival(read, rival):
    content = f"Issue Type,{rival}\nTask,refund\n"
    with pytest.raises(KitError, match="More than one column"):
        read(content)
    assert read(content, column=rival) == [["refund"]]
    assert read(content, column="issue type") == [["Task"]]


def test_a_whole_name_beats_a_part_of_one(read):
    assert read("Type (old),Type\na,b\n", column="type") == [["b"]]


@pytest.mark.parametrize(
    ("content", "warns"),
    [
        ("Tags\nrefund vip\nrefund\nvip refund", True),
        ("Tags\nrefund vip\npassword vip", True),
        ("Category\nrefund vip\nvip refund", True),
        ("Category\nrefund\nrefund request", False),
        ("Tags\ngood first issue\nbug", False),
        ("Tags\nhelp wanted|bug\nhelp", False),
    ],
)
def test_a_warning_where_spaces_may_part_labels(read, caplog, content, warns):
    assert all(read(content))
    assert ('use split_on=" "' in caplog.text) == warns


def test_splitting_labels(read, caplog):
    tags = "Tags\nrefund  vip\nrefund\nVIP\u3000refund"
    assert read(tags, split_on=" ") == [["refund", "vip"], ["refund"], ["vip", "refund"]]
    assert read("Type\nlate parcel / refund", split_on="/") == [["late parcel", "refund"]]
    assert not caplog.text
    with pytest.raises(KitError, match="is empty"):
        read(tags, split_on="")


def test_a_ticket_keeps_its_text(tmp_path):
    (path := tmp_path / "t.csv").write_text(CLEAN, encoding="utf-8")
    assert read_tickets(path)[0] == Ticket(text="Money back", intents=["refund"])


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(KitError, match="Check the path"):
        read_tickets(tmp_path / "absent.csv")
    with pytest.raises(KitError, match="folder"):
        read_tickets(tmp_path)


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("reader.MAX_BYTES", CLEAN),
        ("table.MAX_ROWS", CLEAN),
        ("table.MAX_ROWS", LINES),
        ("workbook.MAX_UNPACKED_BYTES", BOOK),
        ("workbook.MAX_CELLS", BOOK),
    ],
    ids=["bytes", "csv rows", "json rows", "zip bomb", "cells"],
)
def test_limits(read, monkeypatch, limit, content):
    monkeypatch.setattr(f"planexec_kit.tickets.{limit}", 2)
    with pytest.raises(KitError, match="the limit"):
        read(content)


KEYS = st.sampled_from(["type", "tickets", "data", "columns", "name", "labels", ""])
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
PIECES = st.sampled_from(
    [b"type", b",", b'"', b"\n", b"\r", b"\t", b" ", b"\0", b"\xe9", b"\x81", b"a"]
)


@settings(
    derandomize=True, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
@given(ANY_JSON | st.lists(PIECES).map(b"".join) | st.binary())
def test_any_file_gives_tickets_or_a_printable_refusal(read, content):
    try:
        shown = [intent for intents in read(content) for intent in intents]
    except KitError as error:
        shown = [str(error)]
    assert not any(char < " " or "\x7f" <= char <= "\x9f" for text in shown for char in text)
