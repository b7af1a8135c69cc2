"""Find the ends of sentences. Where a mark is in doubt, the sentence goes on."""

import re
from collections.abc import Iterator

import regex

_INNER_MARK = re.compile(r"[.!?…؟।。！？].", re.DOTALL)
"""Most short texts have none, which this finds out sooner than the next pattern."""
_END = regex.compile(
    r"""(?P<mark>[.!?…؟।]) [\p{Pe}\p{Pf}"']{0,4}+ \s++
        (?=[\p{Ps}\p{Pi}"'¿¡]?(?P<next>[\p{L}\p{N}]))
      | [。！？] [\p{Pe}\p{Pf}]{0,4}+ (?=\s*+[\p{L}\p{N}\p{Ps}\p{Pi}])""",
    regex.VERBOSE,
)
_SHORT_FORMS = """
    mr mrs ms mx dr drs prof st mt ft jr sr hon rev fr gen gov sen rep pres lt col capt cpt sgt
    cmdr adm maj messrs mme mlle inc corp co ltd bros dept univ assn ave blvd rd hwy ste apt no
    nos vol vs pt pp fig figs eq ch op ed eds al cf ca approx est ext tel feat jan feb mar apr
    jun jul aug sep sept oct nov dec calif fla mass hr nr str bzw ggf vgl sra av pvt pty
"""
_IN_DOUBT = regex.compile(
    r"""(?r) (?: (?<![\w'’]) (?: \L<short> | \p{L}\p{M}* | \p{L}\.\p{L}+ )  # or an initial
                | (?: ^ | \n | \b(?:am|vom|zum|im|der|die|das|dem|den|des)\s ) \s* \d{1,3} )$""",
    regex.VERBOSE | regex.IGNORECASE,
    short=_SHORT_FORMS.split(),
)
"""What a full stop may follow inside a sentence. A number may be an item's, or a German ordinal."""
_LOOK_BACK = 40


def sentence_starts(text: str) -> Iterator[int]:
    """The offsets of the sentences after the first."""
    if (first := _INNER_MARK.search(text)) is None:
        return
    for end in _END.finditer(text, first.start()):
        if end["mark"] is None or _is_end(text, end.start(), end["next"]):
            yield end.end()


def _is_end(text: str, mark: int, following: str) -> bool:
    before = text[max(mark - _LOOK_BACK, 0) : mark]
    if text[mark] == "." and _IN_DOUBT.match(before):
        return False
    if not following.islower():
        return True
    # Text without capitals has sentences too, but "Yahoo! is" and "well... maybe" go on.
    word = before.rsplit(maxsplit=1)[-1] if before.strip() else ""
    return text[mark] in ".?" and word == word.lower() and not word.endswith((".", "etc"))
