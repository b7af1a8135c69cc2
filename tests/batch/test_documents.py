"""Pages, mail, Office files and PDF through the commands."""

import json
import mailbox
from email.header import decode_header, make_header
from pathlib import Path

import pytest

from tests.batch.conftest import redact, run, save, tree
from tests.documents.builders import BUILDERS
from tests.documents.planting import Planter, decoded

FILES = Path(__file__).parents[1] / "documents" / "files"
SUFFIXES = {"markdown": "md", "mail": "eml"}


@pytest.fixture(params=["named", "in a folder"])
def redacted(request):
    names = ["Sipho Dlamini", "Renée Okafor", "Ayşe Yıldırım", "Brennan, Daniel"]
    with Path("names.txt").open("a", encoding="utf-8") as listed:
        listed.writelines(f"{name}\tPERSON\n" for name in names)

    def result(name, status=0):
        save(f"in/{name}", (FILES / name).read_bytes())
        Path("out").mkdir()
        redact(f"in/{name} -o out/{name}" if request.param == "named" else "in -o out", status)
        return Path("out", name)

    return result


@pytest.mark.parametrize(
    ("name", "new"),
    [
        ("markup.md", "- one\n- _[PERSON]_ did not agree.\n"),
        ("page.html", '<p>Tel [PHONE]</p><img alt="[PERSON]" src="a.jpg"><p>[PERSON]</p>\n'),
        ("bad-address.eml", 'From: "[EMAIL]"@redacted.invalid\nTo: maria@\n\nhi\n'),
        ("newline-name.eml", 'From: "[PERSON]" <"[EMAIL]"@redacted.invalid>\n\nhi\n'),
    ],
)
def test_a_sample_comes_back_in_its_own_form(redacted, name, new):
    assert redacted(name).read_text() == new


def test_an_odd_header_beside_html_is_read(redacted):
    assert redacted("bad-address-html.eml").read_text().endswith("text/html\n\n<p>hi</p>\n")


def test_both_text_parts_stay_and_the_lost_picture_shows_in_the_status(redacted):
    text = redacted("two-text-parts.eml", status=1).read_text()
    assert "First part." in text
    assert "Second part by [PERSON]." in text


def test_an_mbox_is_clean_once_it_is_decoded(redacted):
    box = mailbox.mbox(redacted("encoded.mbox"))
    assert len(box) == 2
    for message in box:
        headers = [str(make_header(decode_header(value))) for value in message.values()]
        text = "\n".join([*headers, message.get_payload(decode=True).decode()])
        assert "by one [PERSON] – who said to use card [CARD] or write to [EMAIL] today" in text
        assert not any(part in text for part in ("Ayşe", "Brennan", "Fonua", "@example"))
    box.close()


def test_a_maildir_stays_one_with_its_folders_and_flags():
    for name in ("new/1700000000.M1P2.nora,S=9", ".Sent/cur/1700000001.M1P2.nora:2,RS"):
        save(f"in/{name}", "Subject: =?utf-8?q?Maria_Garcia?=\n\n")
    redact("in -o out")
    box = mailbox.Maildir("out", create=False)
    found = [(each["Subject"], each.get_flags()) for each in (*box, *box.get_folder("Sent"))]
    assert found == [("[PERSON]", ""), ("[PERSON]", "RS")]
    assert "nora" not in str(tree("out"))


@pytest.mark.slow
def test_a_folder_of_documents_is_tagged_redacted_and_restored():
    planter = Planter(7)
    for format, build in BUILDERS.items():
        save(f"in/a.{SUFFIXES.get(format, format)}", build(planter))
    save("names.txt", "".join(f"{name}\tPERSON\n" for name in planter.names))

    redact("in -o out --key key --audit audit.csv")
    assert tree("out").keys() == tree("in").keys()
    written = [*tree("out").values(), Path("audit.csv").read_bytes()]
    assert planter.left_in("\n".join(map(decoded, written))) == []

    run("restore out -o back --key key")
    restored = " ".join(" ".join(map(decoded, tree("back").values())).split())
    assert [name for name in planter.names if name not in restored] == []

    docs = map(json.loads, run("tag in/a.xlsx --model zh --text-column Name").stdout.splitlines())
    assert [doc["meta"]["place"] for doc in docs] == ["sheet 1, A2", "sheet 1, A3"]
