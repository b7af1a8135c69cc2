"""How likely a match of a fixed form is to be personal data, by its check and the words before it.

These grades are set by judgment, and are not fitted. A model has the last word on a doubtful match.
"""

import re
from typing import NamedTuple

SEPARATOR = "\x00"
"""Stands between texts that are searched together. No form or cue reaches across it."""

CHECKED = 1.0
"""It passes its check, and is written as only this kind is."""
CUED = 0.95
"""The words before it name its kind, as in ``card number``, whether or not it passes its check."""
PLAUSIBLE = 0.9
"""It passes its check, as many another number would by chance."""
DOUBTFUL = 0.05
"""It has the form but fails the check, and no word before it names its kind."""

_ODDS_OF_A_FORM = 10.0
_REACH = 48
_CUES = {
    "CARD": r"card|\bvisa|amex|\bcc\b|\bpan\b|karte|carte|tarjeta|carta|cartão|kaart|卡",
    "IBAN": r"iban|account|konto|compte|cuenta|\bcont[oa]\b|rekening",
    "SSN": r"ss[n#]|\bi?tin\b|social.?security",
    "CN_ID": r"身份证|身份證|证件|證件|\bid\b|identity",
    "IP": r"\bip|_ip|host|addr|\bfrom\b|client|server|dns",
    "PHONE": r"phone|(?<![a-z])(?:tel|tél|telefon[eo]?|teléfono|telefoon|mobile?|móvil|cell"
    r"|celular|handy|fax|call|ring|dial|whatsapp)(?![a-z])|电话|電話|手机|手機|座机|传真",
}
_CUE = {label: re.compile(rf"(?i)(?:{words})\D{{0,30}}\Z") for label, words in _CUES.items()}
_NOT_PERSONAL = re.compile(
    r"""(?ix) (?<![a-z])
    (?: order|invoice|tracking|shipment|ticket|transaction|sku|isbn|ean|upc|version|ver|v|build
      | release|section|timestamp|epoch|size|bytes|offset|checksum|bestell(?:ung|nummer)|rechnung
      | commande|facture|pedido|factura|ordine|bestelling|订单|单号|版本 )
    (?: [\W_]{0,2} (?:number|num|no|nr|id|号) )? (?:\ is)? [\s"'=:：#._-]{0,5} \Z"""
)
_A_THINGS_ID = re.compile(r"""(?:(?:(?<![A-Za-z])id|Id|ID)s?[\s"'=:#\[]{1,5}|[A-Za-z\d]_?-?)\Z""")


class Form(NamedTuple):
    start: int
    end: int
    label: str
    probability: float


def weighed(text: str, form: Form, *, is_bare: bool = False) -> Form | None:
    """A form as the words before it leave it, or ``None`` if they say that it is something else.

    A number that ``is_bare`` has no separators, so it may also be a thing's id, or part of one.
    """
    if form.probability == CHECKED:
        return form
    before = text[max(form.start - _REACH, 0) : form.start].rpartition(SEPARATOR)[2]
    if _NOT_PERSONAL.search(before[-28:]):
        return None
    if _CUE[form.label].search(before):
        return form._replace(probability=CUED)
    if not form.probability or (is_bare and _A_THINGS_ID.search(before[-9:])):
        return None
    return form


def with_model(form: Form, probability: float) -> float:
    """The probability of a form, where a model gives this one to the likeliest of its units."""
    raised = _ODDS_OF_A_FORM * probability
    return max(form.probability, raised / (raised + 1 - probability))
