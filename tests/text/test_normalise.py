from hashlib import sha256

from spanwise.text.normalise import normalise


def test_forms_are_mapped_a_character_at_a_time():
    assert normalise("長江，Ａ\ud83d😀", simplify=False) == "長江,A\ufffd😀"
    assert normalise("長江，舖擡逕甯", simplify=True) == "长江,铺抬径甯"


def test_the_simplified_forms_that_stored_models_learnt_never_change():
    han = [*range(0x3400, 0xA000), *range(0xF900, 0xFB00), *range(0x20000, 0x32400)]
    mapped = normalise("".join(map(chr, han)), simplify=True)
    assert sha256(mapped.encode()).hexdigest().startswith("7c83bff44c143d9b")
