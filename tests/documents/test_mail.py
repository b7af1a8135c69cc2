import email.policy
import mailbox
from pathlib import Path, PurePath

import pytest

from spanwise.documents.base import TextOptions
from spanwise.documents.catalogue import format_of
from spanwise.documents.inputs import read_texts
from spanwise.errors import DataError
from tests.documents.planting import pieces_of, rewritten

SAMPLES = Path(__file__).parent / "files"
NORA = {"Nora Vale": "[PERSON]", "nora@example.com": "[EMAIL]"}


def multipart(kind, *parts):
    inner = "".join(f"--b\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary=b\n\n{inner}--b--\n".encode()


def labelled(charset, body):
    return f"Content-Type: text/plain; charset={charset}\n\n".encode() + body


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


@pytest.fixture
def text_of(tmp_path):
    def read(data):
        (tmp_path / "a.eml").write_bytes(data)
        [doc] = read_texts(tmp_path / "a.eml")
        return doc.text

    return read


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("bad-address.eml", "From: a@example.com\nTo: maria@\n\nhi\n"),
        ("bad-address-html.eml", "From: a@example.com\nTo: maria@\n\nhi\n"),
        ("newline-name.eml", "From: Maria Garcia <m@example.com>\n\nhi\n"),
        (
            b"Message-ID: <[a=@example.com]>\nTo: a@b.c; Raj Patel <b@b.c>\n\n",
            "To: a@b.c; Raj Patel <b@b.c>\n\n",
        ),
        (
            b"Subject: =?utf-8?q?Ren=C3?=\r\n =?utf-8?b?qWU?= Zo\xc3\xab\r\n\r\na\r\n",
            "Subject: Renée Zoë\n\na\n",
        ),
        (b"Content-Transfer-Encoding: Base64 \n \nTm9yYQ== \n", "Nora"),
        (b"Content-Transfer-Encoding: quoted-printable \n\nNo= \nra", "Nora"),
        (labelled("gb2312", "陶喆".encode("gbk")), "陶喆"),
        (labelled("iso-8859-1", b"a \x96 b"), "a – b"),
        (labelled("windows-874", "ไทย".encode("cp874")), "ไทย"),
        (labelled("utf-7", b"a+AEA-b"), "a@b"),
        (labelled("unknown-8bit", "é".encode()), "é"),
        (
            labelled("utf-8; format=flowed", b"Nora \nVale\n> a \n> b\n-- \nc"),
            "Nora Vale\n> a b\n-- \nc",
        ),
        (labelled("utf-8; format=flowed; delsp=yes", b"No \nra"), "Nora"),
        (
            multipart("mixed", "Content-Type: text/html\n\n<div>Nora</div>Vale", "\nFooter"),
            "Nora\nVale\n\nFooter",
        ),
        (multipart("alternative", "\n ", "Content-Type: text/html\n\n<p>Real"), "Real\n"),
        (multipart("alternative", "\nOnce", "Content-Type: text/html\n\n<p>Once"), "Once"),
        (b"Content-Type: multipart/mixed; boundary=lost\n\nNora", "Nora"),
    ],
)
def test_a_message_is_read_as_mail_programs_show_it_and_survives_rewriting(text_of, data, text):
    data = (SAMPLES / data).read_bytes() if isinstance(data, str) else data
    assert text_of(data) == text
    assert text_of(rewritten(data, "mail", {})) == text


def test_plain_mail_changes_only_where_something_is_hidden():
    old = b"X-Who: Nora Vale\r\nSubject: a\r\n b\r\n\r\nTo Nora Vale.\r\n> Nora\r\n> Vale\r\n"
    new = b"X-Who: [PERSON]\r\nSubject: a\r\n b\r\n\r\nTo [PERSON].\r\n> [PERSON]\r\n"
    assert rewritten(old, "mail", NORA) == new


def test_new_headers_are_valid_and_ids_stay_apart():
    old = b"To: Nora Vale <nora@example.com>, Bo <b@b.c>\nReferences: <1@b.c> <2@b.c>\n\n"
    message = parsed(rewritten(old, "mail", NORA | {"1@b.c": "[EMAIL]", "2@b.c": "[EMAIL]"}))
    assert [(each.display_name, each.domain) for each in message["To"].addresses] == [
        ("[PERSON]", "redacted.invalid"), ("Bo", "b.c")
    ]  # fmt: skip
    assert not message["To"].defects
    assert len(set(message["References"].split())) == 2


def test_an_address_comes_back_as_it_was():
    old = b'To: Nora Vale <nora@example.com>, "Vale, Bo" <b@b.c>\nMessage-ID: <1@b.c>\n\n'
    key = {"Nora Vale": "[A_1]", "nora@example.com": "[B_1]", "Vale, Bo": "[A_2]", "1@b.c": "[B_2]"}
    assert rewritten(rewritten(old, "mail", key), "mail", {v: k for k, v in key.items()}) == old


def test_all_text_parts_are_kept_and_a_picture_is_left_out_and_named():
    options, old = TextOptions(), (SAMPLES / "two-text-parts.eml").read_bytes()
    message = parsed(rewritten(old, "mail", {"Maria Garcia": "[PERSON]"}, options))
    texts = [part.get_content() for part in message.iter_parts()]
    assert texts == ["First part.", "Second part by [PERSON]."]
    assert options.unread == ["a.mail, part 2: an attachment that is not text is left out"]


@pytest.mark.parametrize(
    "part",
    [
        "Content-Transfer-Encoding: x-secret\n\nNora",
        "Content-Transfer-Encoding: base64\n\nTm9yYSBWY",
        "Content-Type: application/rtf\n\n{\\rtf1 Nora}",
        "\nN\0o\0r\0a",
        f"\nYou wrote:\n> {'Tm9y' * 19}\n> {'Tm9y' * 19}\n> Tm9yYQ==\n",
        "\nbegin 644 Nora.txt\n$3F]R80``\n`\nend\n",
        "Content-Type: application/pdf\n\nNora",
        "Content-Type: application/zip\n\nPK\0Nora",
    ],
)
def test_a_part_that_cannot_be_read_is_left_out_and_named(part):
    for data in (multipart("mixed", part), part.encode()):
        new = rewritten(data, "mail", {}, options := TextOptions())
        assert b"Nora" not in new
        assert b"Tm9y" not in new
        assert len(options.unread) == 1


def test_headers_that_encode_a_record_are_left_out():
    old = f"Autocrypt: keydata=Tm9yYQ\nX-Info: {'Tm9y' * 20}\nSubject: a\n\n".encode()
    assert rewritten(old, "mail", {}) == b"Subject: a\n\n"


@pytest.mark.parametrize("depth", [51, 1200])
def test_nesting_has_a_limit(depth):
    data = "".join(f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(depth))
    with pytest.raises(DataError, match=r"a\.mail: .* limit of 50"):
        pieces_of(data.encode(), "mail")


def test_an_mbox_keeps_its_messages_apart(tmp_path):
    envelope = "From {} Fri Jan  1 01:19:27 2027\n".format
    body = "Content-Transfer-Encoding: quoted-printable\n\n=46rom Nora Vale\n>From here\n\n"
    (tmp_path / "a.mbox").write_text(envelope("nora@example.com") + body + envelope("-") + "\nb\n")
    assert [(doc.text, doc.source.line) for doc in read_texts(tmp_path / "a.mbox")] == [
        ("From Nora Vale\nFrom here\n", 1), ("b\n", 7)
    ]  # fmt: skip
    (tmp_path / "b").write_bytes(rewritten((tmp_path / "a.mbox").read_bytes(), "mbox", NORA))
    box = mailbox.mbox(tmp_path / "b")
    assert [each.get_from().split()[0] for each in box] == ["[EMAIL]", "-"]
    box.close()


def test_a_maildirs_files_are_mail():
    names = ["a/cur/1700000000.M1P2.example.md:2,S", "a/new/1700000000.M1P2.host", "new/a.txt"]
    assert [format_of(PurePath(name)) for name in names] == ["mail", "mail", None]
