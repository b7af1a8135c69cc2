import datetime
import io
import re

import docx
import openpyxl
import pytest
from openpyxl.chart import BarChart
from openpyxl.worksheet.table import Table

from spanwise.documents.base import TextOptions
from spanwise.documents.office import package
from spanwise.errors import DataError
from spanwise.redaction.edits import Edit, Redacted
from tests.documents.builders import (
    OFFICE,
    OOXML,
    R,
    members,
    run,
    saved,
    with_parts,
    word_of,
    zipped,
)
from tests.documents.planting import parts_of, pieces_of, rewritten

NORA = {"Nora Vale": "[PERSON]", "Raj Patel": "[PERSON]", "1962-11-03": "[BIRTH_DATE]"}


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))


def test_a_stand_in_takes_the_format_of_the_run_where_its_name_began():
    bold = "<w:r><w:rPr><w:b/></w:rPr><w:t>No</w:t></w:r>"
    number = "<w:r><w:t>555</w:t><w:noBreakHyphen/><w:t>0147</w:t></w:r>"
    old = saved(word_of(run("To ") + bold + run("ra Vale, ") + number))
    new = docx.Document(io.BytesIO(rewritten(old, "docx", NORA | {"555-0147": "[PHONE]"})))
    assert [(each.text, each.bold) for each in new.paragraphs[0].runs] == [
        ("To ", None), ("[PERSON]", True), (", ", None), ("[PHONE]", None)
    ]  # fmt: skip


def test_an_address_takes_its_line_break_with_it_and_brings_it_back():
    (document := word_of()).add_paragraph("48 Elm St\nOslo\nHello")
    hidden = rewritten(saved(document), "docx", {"48 Elm St Oslo": "[A_1]"})
    back = rewritten(hidden, "docx", {"[A_1]": "48 Elm St\nOslo"})
    assert docx.Document(io.BytesIO(hidden)).paragraphs[0].text == "[A_1]\nHello"
    assert docx.Document(io.BytesIO(back)).paragraphs[0].text == "48 Elm St\nOslo\nHello"
    assert members(back)["word/document.xml"].count(b"<w:br/>") == 2


def test_a_paragraph_is_read_both_before_and_after_its_tracked_changes():
    changes = f"<w:del>{run('Vale', 'delText')}</w:del><w:ins>{run('Okafor')}</w:ins>"
    pieces = pieces_of(saved(word_of(run("Nora ") + changes)), "docx")
    assert [piece.text for piece in pieces[:2]] == ["Nora Okafor", "Nora Vale"]


def test_the_names_of_fonts_and_styles_are_not_taken_for_text():
    texts = {piece.text for piece in pieces_of(saved(word_of()), "docx")}
    assert not texts & {"Times New Roman", "Calibri", "heading 1", "Normal", "ＭＳ 明朝"}


def test_each_binary_part_is_read_or_named():
    added = [
        ("word/media/Nora Vale.png", "image/png", "image", b"\x89PNG"),
        ("word/media/image2.emf", "image/x-emf", "image", b"Nora"),
        ("word/embeddings/a.bin", f"{OFFICE}.oleObject", "oleObject", b"Nora"),
        ("word/embeddings/b.xlsx", f"{OFFICE}.spreadsheetml.sheet", "package", b"Nora"),
    ]
    link = f'<w:r><w:object><OLEObject xmlns:r="{R}" r:id="new2"/></w:object></w:r>'
    old = with_parts(saved(word_of(link)), "word/_rels/document.xml.rels", added)
    new = rewritten(old, "docx", {}, options := TextOptions())
    assert [message.split(": ")[1] for message in options.unread] == [
        "a picture is kept unread",
        "a drawing that may hold text is left out",
        "a macro or an object is left out",
        "the file is damaged, or is no Word or Excel file (left out)",
    ]
    everything = b"".join(name.encode() + data for name, data in members(new).items())
    assert not any(word in everything for word in (b"Nora", b"thumbnail", b"new2", b"<OLEObject"))
    kept = docx.Document(io.BytesIO(new)).part.related_parts["new0"]
    assert kept.blob == b"\x89PNG"


def test_numbers_and_dates_are_read_as_shown_under_their_headings():
    book = book_of(["Staff"], ["Born", "SSN", "Card"], [datetime.date(1962, 11, 3), 78051120, 4e15])
    book.active["B3"].number_format = "000-00-0000"
    pieces = [piece for piece in pieces_of(saved(book), "xlsx") if piece.place.endswith("3")]
    assert [piece[:3] for piece in pieces] == [
        ("1962-11-03", "Born", "sheet 1, A3"),
        ("078-05-1120", "SSN", "sheet 1, B3"),
        ("4000000000000000", "Card", "sheet 1, C3"),
    ]
    row = next(opened(rewritten(saved(book), "xlsx", NORA)).active.iter_rows(3, values_only=True))
    assert row == ("[BIRTH_DATE]", 78051120, 4e15)


def test_new_names_of_sheets_and_columns_are_legal_distinct_and_used_everywhere():
    book = book_of(["Nora Vale", "Raj Patel"], [1, 2], ["='Raj Patel'!A1+SUM(T[Raj Patel])"])
    book.active.add_table(Table(displayName="T", ref="A1:B2"))
    book.active.title = "Nora Vale"
    book.create_sheet("Raj Patel")
    new = opened(rewritten(saved(book), "xlsx", NORA))
    sheet, (_, other) = new.active, new.sheetnames
    first, second = (cell.value for cell in sheet[1])
    assert (sheet.title, other[:9], first[:8], second[:8]) == (
        "(PERSON)",
        "(PERSON) ",
        *["[PERSON]"] * 2,
    )
    assert sheet.tables["T"].column_names == [first, second] != [first, first]
    escaped = second.replace("[", "'[").replace("]", "']")
    assert sheet["A3"].value == f"='{other}'!A1+SUM(T[{escaped}])"


def test_a_shared_string_goes_once_no_cell_uses_it():
    strings = (
        "<si><t>Nora Vale</t><rPh><t>Nora</t></rPh></si><si><t>Oslo</t></si><si><t>Nora</t></si>"
    )
    table = f'<sst xmlns="{OOXML}/spreadsheetml/2006/main">{strings}</sst>'
    added = [
        ("xl/strings.xml", f"{OFFICE}.spreadsheetml.sharedStrings+xml", "sharedStrings", table)
    ]
    parts = members(with_parts(saved(book_of([0, 1, 0])), "xl/_rels/workbook.xml.rels", added))
    types, sheet = "[Content_Types].xml", "xl/worksheets/sheet1.xml"
    parts[types] = re.sub(rb"<[^<]*/xl/sharedStrings[^>]*>", b"", parts[types])
    parts[sheet] = parts[sheet].replace(b't="n"', b't="s"')
    new = rewritten(zipped(parts), "xlsx", NORA)
    assert [cell.value for cell in opened(new).active[1]] == ["[PERSON]", "Oslo", "[PERSON]"]
    assert not any(b"Nora" in part for part in members(new).values())


def test_a_charts_copy_of_a_hidden_number_is_dropped():
    book = book_of(["Pin", "Sum"], [48291, 7])
    book.active.add_chart(BarChart())
    parts = members(saved(book))
    cache = b'<numCache><pt idx="0"><v>48291</v></pt><pt idx="1"><v>7</v></pt></numCache>'
    name = "xl/charts/chart1.xml"
    parts[name] = parts[name].replace(b"</barChart>", cache + b"</barChart>")

    def result(piece):  # Only the heading shows that the number is to be hidden.
        return Redacted.of(piece.text, [Edit(0, 5, "ID", 1.0, "[ID]")] * (piece.field == "Pin"))

    new = b"".join(p.write(list(map(result, p.pieces))) for p in parts_of(zipped(parts), "xlsx"))
    assert re.findall(rb"<v>(.*?)</v>", members(new)[name]) == [b"7"]


def test_a_formula_cannot_work_out_a_hidden_value_again():
    parts = members(saved(book_of(['="Nora"&" Vale"', "=A1"])))
    name = "xl/worksheets/sheet1.xml"
    parts[name] = parts[name].replace(b"><f>", b' t="str"><f>').replace(b"<v>", b"<v>Nora Vale")
    new = rewritten(zipped(parts), "xlsx", NORA)
    assert [cell.value for cell in opened(new).active[1]] == ["[PERSON]", "=A1"]
    assert b"Nora" not in members(new)[name]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "damaged"),
        (b"\xd0\xcf\x11\xe0", "password or an old format"),
        (zipped({"a": "b"}), "no Word or Excel file"),
        (zipped({"[Content_Types].xml": "<Types/>"}), "another kind"),
        (zipped({"[Content_Types].xml": "<a>" * 300 + "</a>" * 300}), "over 256 elements"),
        (zipped({"[Content_Types].xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "damaged"),
        (zipped({"a": " " * (2**20 + 1)}), "unpacks to over 1 MB"),
        (zipped(dict.fromkeys("abcd", "")), "over 3 parts"),
    ],
    ids=range(8),
)
def test_a_bad_archive_is_refused_with_its_cause(data, message, monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 2**20)
    monkeypatch.setattr(package, "MAX_PARTS", 3)
    with pytest.raises(DataError, match=rf"a\.docx: .*{message}"):
        pieces_of(data, "docx")
