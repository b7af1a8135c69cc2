import io

import pypdfium2
import pytest
from pypdf import PdfReader, PdfWriter

from spanwise.documents.base import TextOptions
from spanwise.errors import DataError
from tests.documents.builders import pdf_of
from tests.documents.planting import pieces_of, rewritten

SCAN = "q 300 0 0 200 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "


def line(text, matrix="1 0 0 1 60 100"):
    return f"BT /F 10 Tf 12 TL {matrix} Tm ({text}) Tj ET"


@pytest.mark.parametrize(
    ("matrix", "page"),
    [
        ("1 0 0 1 60 100", ""),
        ("1 0 0 1 60 100", "/CropBox[50 30 280 190]"),
        ("0 1 -1 0 99 40", "/Rotate 90"),
        ("-1 0 0 -1 200 90", "/Rotate 270"),
    ],
)
def test_no_pixel_or_byte_depends_on_the_hidden_name(matrix, page):
    def hidden(name, other="now"):
        old = pdf_of(line(f"To {name} {other}", matrix), page=page)
        return rewritten(old, "pdf", {name: "[PERSON]"})

    def picture(data):
        return PdfReader(io.BytesIO(data)).pages[0].images[0].image.tobytes()

    assert (
        picture(hidden("Nora Vale"))
        == picture(hidden("Nyg Qjule"))
        != picture(hidden("Nora Vale", "not"))
    )
    assert PdfReader(io.BytesIO(hidden("Nora Vale"))).pages[0].extract_text().split() == [
        "To", "[PERSON]", "now"
    ]  # fmt: skip


def test_a_slanting_name_leaves_no_ink():
    old = pdf_of(line("Nyg Qjule", "0.8 0.6 -0.6 0.8 60 40"))
    [image] = PdfReader(io.BytesIO(rewritten(old, "pdf", {"Nyg Qjule": "X"}))).pages[0].images
    assert image.image.getextrema() == (228, 255)


@pytest.mark.parametrize("broken", ["Oka-|for", "a.b@|example.com", "a.b|c@example.com"])
def test_a_word_that_is_broken_at_a_lines_end_is_read_whole(broken):
    old = pdf_of(line(f"To {broken.replace('|', ') Tj T* (')} today"))
    new = rewritten(old, "pdf", {broken.replace("-", "").replace("|", ""): "[PERSON]"})
    assert pieces_of(new, "pdf")[0].text.split() == ["To", "[PERSON]", "today"]


def test_a_wide_space_is_read_as_a_tab():
    assert pieces_of(pdf_of(line("a b) Tj 90 0 Td (c")), "pdf")[0].text == "a b\tc"


def test_any_script_can_be_put_into_a_page():
    new = rewritten(pdf_of(line("To [PERSON_1] now")), "pdf", {"[PERSON_1]": "Yıldırım 陶喆"})
    assert pypdfium2.PdfDocument(new)[0].get_textpage().get_text_range() == "To Yıldırım 陶喆 now"


def test_a_fields_value_is_read_under_its_name():
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/F 4/T(dob)/V(1962)/Rect[20 40 99 60]/DA(/F 9 Tf)>>"
    form = "/AcroForm<</Fields[4 0 R]/DR<</Font<</F 3 0 R>>>>>>"
    old = pdf_of(line("Form"), page="/Annots[4 0 R]", catalogue=form, objects=[field])
    assert [piece[:2] for piece in pieces_of(old, "pdf")] == [("Form\n1962", None), ("1962", "dob")]


def test_a_field_with_a_box_for_each_digit_is_read_as_one_number():
    comb = "/Ff 16777216/MaxLen 9/V(536221847)/Rect[20 40 200 60]"
    field = f"<</Type/Annot/Subtype/Widget/FT/Tx/F 4/T(ssn){comb}/DA(/F 9 Tf)>>"
    form = "/AcroForm<</Fields[4 0 R]/DR<</Font<</F 3 0 R>>>>>>"
    old = pdf_of(line("Form"), page="/Annots[4 0 R]", catalogue=form, objects=[field])
    new = rewritten(old, "pdf", {"536221847": "[SSN]"})
    assert pieces_of(new, "pdf")[0].text.split() == ["Form", "[SSN]"]


def test_a_number_is_read_again_under_its_heading_and_is_hidden_once():
    old = pdf_of(
        line("Name       Born on) Tj (Nora Vale  1962) ' (and then came the year 1999) ' (")
    )
    assert [piece[:2] for piece in pieces_of(old, "pdf")[1:]] == [("1962", "Born on")]
    assert pieces_of(rewritten(old, "pdf", {"1962": "[DATE]"}), "pdf")[0].text.count("[DATE]") == 1


@pytest.mark.parametrize("content", [SCAN, SCAN + line("Scanned"), "0 0 5 5 re f " * 9])
def test_a_page_with_no_text_layer_is_refused(content):
    old = pdf_of(line("a"), content, "")
    with pytest.raises(DataError, match=r"a\.pdf: page 2 has no text layer"):
        pieces_of(old, "pdf")
    new = rewritten(old, "pdf", {}, TextOptions(skip_bad=True))
    assert len(PdfReader(io.BytesIO(new)).pages) == 2


def test_a_scan_with_recognised_text_loses_the_pixels_under_a_name():
    old, options = pdf_of(SCAN + "3 Tr " + line("Nora Vale")), TextOptions()
    new = rewritten(old, "pdf", {"Nora Vale": "[PERSON]"}, options)
    picture = PdfReader(io.BytesIO(new)).pages[0].images[0].image
    under, beside = (picture.getpixel((x * 200 // 72, 97 * 200 // 72)) for x in (85, 200))
    assert (under, beside) == pytest.approx((228, ord("a")), abs=3)
    assert options.unread == ["a.pdf, page 1: a picture is kept unread"]


def test_a_page_with_annotations_keeps_the_size_that_it_inherits():
    note = "<</Subtype/Square/F 4/Rect[9 9 20 20]>>"
    old = pdf_of(line("a"), page="/Annots[4 0 R]", objects=[note])
    assert PdfReader(io.BytesIO(rewritten(old, "pdf", {}))).pages[0].mediabox == [0, 0, 300, 200]


def test_shapes_that_may_be_letters_are_named():
    letters = ("9 9 m " + "1 2 3 4 5 6 c " * 9 + "f ") * 9
    pieces_of(pdf_of(letters + line("a")), "pdf", options := TextOptions())
    assert options.unread == ["a.pdf, page 1: a picture is kept unread"]


def test_a_locked_or_damaged_file_is_refused_with_its_cause():
    writer = PdfWriter(clone_from=io.BytesIO(pdf_of(line("a"))))
    writer.encrypt("secret", algorithm="RC4-128")
    writer.write(locked := io.BytesIO())
    for data, cause in [(locked.getvalue(), "has a password"), (b"%PDF-1.4", "is damaged")]:
        with pytest.raises(DataError, match=cause):
            pieces_of(data, "pdf")
