"""How a model's findings are fitted to the text and united with other sources, with no model."""

import random

import pytest

from spanwise.errors import UnreadScriptError
from spanwise.redaction.edits import Edit, Piece, Redacted
from spanwise.redaction.evidence import DOUBTFUL, Form
from spanwise.redaction.layering import around_forms, bridged, filled, judged, with_entities
from spanwise.redaction.scripts import ScriptGuard
from spanwise.redaction.stretches import Stretch, merged


def at(text, part, label, probability=0.9):
    start = text.index(part)
    return Stretch(start, start + len(part), label, probability, (start, start + len(part)))


def written(text, stretches):
    return Redacted.of(text, [Edit(*each[:4], f"[{each.label}]") for each in stretches]).text


def as_found(label):
    return lambda start, end: (0.9, label)


@pytest.mark.parametrize(
    ("text", "part", "label", "new"),
    [
        ('key="Zx81_Qm-72/Lk+n==" ok', "Qm", "SECRET", 'key="[SECRET]" ok'),
        ("password=P@ss.w0rd, ok", "w0", "SECRET", "password=[SECRET], ok"),
        ('{"pw":"Winter!"}', '"Winter!"', "SECRET", '{"pw":"[SECRET]"}'),
        ("user=d.brennan_88 in", "brennan", "USERNAME", "user=[USERNAME] in"),
        ("dbrennan.log", "dbrennan", "USERNAME", "[USERNAME].log"),
        ("/users/D4410-7729-5531/orders", "7729", "ID", "/users/[ID]/orders"),
        ("号K482913(7)，", "482913(7)，", "ID", "号[ID]，"),
        ("au 06 12 34 56 78, 12:30", "12 34", "PHONE", "au [PHONE], 12:30"),
        ("[me](https://x.org/in/nora-81?a=b).", "nora", "URL", "[me]([URL])."),
        ("Anne-Marie O'Neil's", "Marie O", "PERSON", "[PERSON]'s"),
        ("Nora_Vale_passport.pdf", "Nora_Vale_", "PERSON", "[PERSON]_passport.pdf"),
        ("**Nora Vale** (x)", "*Nora Vale** (", "PERSON", "**[PERSON]** (x)"),
        ("I can't Nora", "t Nora", "PERSON", "I can't [PERSON]"),
        ("I can't go", "'t", "PERSON", "I can't go"),
        ("d'Souza", "Souza", "PERSON", "d'[PERSON]"),
        ("<b>Nora</b>", "Nora</b", "PERSON", "<b>[PERSON]</b>"),
        ('"Nora","Vale"', 'Nora","Vale', "PERSON", '"[PERSON]","[PERSON]"'),
        ("我叫陆海燕啊", "陆海燕", "PERSON", "我叫[PERSON]啊"),
        ("Jose\u0301.", "Jose\u0301.", "PERSON", "[PERSON]."),
    ],
)
def test_a_stretch_takes_whole_tokens_and_no_markup(text, part, label, new):
    assert written(text, around_forms([], [at(text, part, label)], as_found(label), text)) == new


@pytest.mark.parametrize(
    ("text", "form", "part", "label", "new"),
    [
        (
            "Ann Lee <a@b.org>",
            ("a@b.org", "EMAIL"),
            "Ann Lee <a@b.org>",
            "PERSON",
            "[PERSON] <[EMAIL]>",
        ),
        ("Zx4155550132Qm", ("4155550132", "PHONE"), "Zx4155550132", "SECRET", "[SECRET]"),
        ("555-0132 12", ("555-0132", "PHONE"), "555-0132 12", "PHONE", "[PHONE]"),
        ("//u:pass1@x.org/a", ("pass1", "SECRET"), "pass", "SECRET", "//u:[SECRET]@x.org/a"),
    ],
)
def test_a_checked_form_keeps_its_label_unless_it_is_part_of_a_token(text, form, part, label, new):
    found = around_forms([at(text, *form, 1.0)], [at(text, part, label)], as_found(label), text)
    assert written(text, found) == new


@pytest.mark.parametrize(("chance", "new"), [(0.1, "[PERSON]"), (0.01, "[PERSON] y [PERSON]")])
def test_a_short_word_between_two_names_is_hidden_if_it_has_some_probability(chance, new):
    text = "Gaspar y Pimentel"
    likely = [at(text, "Gaspar", "PERSON"), at(text, "Pimentel", "PERSON")]
    assert written(text, bridged(likely, lambda *_: (chance, "PERSON"), 0.2, text)) == new


def test_the_model_decides_on_a_doubtful_form():
    def labels(probability, label):
        found = judged([Form(0, 9, "CARD", DOUBTFUL)], lambda *_: (probability, label), 0.2)
        return [each.label for each in found]

    assert (labels(0.001, "ID"), labels(0.1, "ID"), labels(0.8, "ID")) == ([], ["CARD"], ["ID"])


def test_a_general_entity_fills_in_and_a_models_own_kind_renames():
    text = "Nora Vale, 12 Elm St, Dayton, K44"
    found = [at(text, "Nora", "PERSON"), at(text, "12 Elm St", "ADDRESS"), at(text, "K44", "ID")]
    entities = [
        at(text, "Nora Vale", "PERSON"),
        at(text, "St, Dayton", "GPE"),
        at(text, "K44", "MRN"),
    ]
    assert (
        written(text, with_entities(found, entities, text)) == "[PERSON], [ADDRESS], [GPE], [MRN]"
    )


@pytest.mark.parametrize("seed", range(40))
def test_no_letter_that_any_source_found_is_left_showing(seed):
    draw = random.Random(seed)
    text = "".join(draw.choices('aB1中 -_.@"(=)', [4] * 4 + [1] * 9, k=80))

    def some(*labels):
        edges = sorted(draw.sample(range(81), 8))
        pairs = zip(edges[::2], edges[1::2], strict=True)
        return [Stretch(a, b, draw.choice(labels), 0.9, (a, b)) for a, b in pairs]

    labels = "PERSON", "SECRET", "ID", "PHONE", "URL"
    sources = some("PHONE", "EMAIL"), some(*labels), some("ORG", "MRN", "PERSON"), some(*labels)
    found = around_forms(sources[0], sources[1], as_found("ID"), text)
    found = filled(with_entities(found, sources[2], text), sources[3], text)
    assert found == merged(found)
    wanted = {i for own in sources for each in own for i in range(*each[:2]) if text[i].isalnum()}
    assert wanted <= {i for each in found for i in range(*each[:2])}


def guarded(*pieces, any_script=False):
    guard = ScriptGuard(["Latin", "Han"], "PERSON", any_script=any_script)
    found = guard(pieces, 7) or [[] for _ in pieces]
    return [written(piece.text, own) for piece, own in zip(pieces, found, strict=True)]


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ("Please refund Иван Петров today.", "Please refund [PERSON] today."),
        ("Thanks to 김민준 and محمد علي for it", "Thanks to [PERSON] and [PERSON] for it"),
        ("5 μg of α-synuclein, ΔΔCt ¯\\_(ツ)_/¯", "5 μg of α-synuclein, ΔΔCt ¯\\_(ツ)_/¯"),
        ("The customer then wrote 田中さんが来ました", "The customer then wrote [UNREAD]"),
        ("The customer then wrote: я не Иван, увы.", "The customer then wrote: [UNREAD]."),
    ],
)
def test_words_in_another_script_are_hidden(text, new):
    assert guarded(Piece(text)) == [new]


@pytest.mark.parametrize("text", ["Меня зовут Иван, OK?", "田中太郎の電話番号です", "Иван Петров"])
def test_a_text_that_is_mostly_in_another_script_is_refused(text):
    with pytest.raises(UnreadScriptError, match="any-script") as caught:
        guarded(Piece(text))
    assert caught.value.record == 7
    assert guarded(Piece(text), any_script=True) == [text]


def test_a_field_that_holds_a_name_does_not_make_its_record_unreadable():
    assert guarded(Piece("Иван Петров", "name"), Piece("7", "id")) == ["[PERSON]", "7"]
