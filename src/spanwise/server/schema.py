"""The server's request bodies. Their docstrings appear in the OpenAPI document."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from spanwise import Dictionary, Doc, Entry, Pattern, Source
from spanwise.rules.files import NAMED_WEIGHTS
from spanwise.rules.validators import CHECKS, PHONE_REGIONS
from spanwise.server.batching import Redaction
from spanwise.server.dictionaries import compile_patterns
from spanwise.server.limits import (
    DICTIONARY_ENTRIES,
    DICTIONARY_MATCHES,
    LABEL_CHARACTERS,
    REGIONS,
    Limits,
)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Rule(Strict):
    label: str | None = Field(None, max_length=LABEL_CHARACTERS)
    weight: float | Literal["force", "forbid"] = "force"

    @property
    def number(self) -> float:
        return NAMED_WEIGHTS[self.weight] if isinstance(self.weight, str) else self.weight


class DictionaryEntry(_Rule):
    """A text to force, to forbid, or to favour by a weight."""

    text: str

    def to_entry(self) -> Entry:
        return Entry(self.text, self.label, self.number)


class DictionaryPattern(_Rule):
    """A regular expression in RE2's syntax, whose matches are treated as an entry's."""

    regex: str
    check: str | None = Field(None, description=f"One of {', '.join(CHECKS)}.")
    group: int | str = Field(0, description="The number or name of the group that is the span.")

    def to_pattern(self, source: Source) -> Pattern:
        fields = self.regex, self.label, self.number, self.check
        return Pattern(*fields, group=self.group, source=source)


class Text(Strict):
    """A text with an id, which comes back under its record's `meta`."""

    text: str
    id: str | int | None = None

    @field_validator("id", mode="before")
    @classmethod
    def _is_plain(cls, given: Any) -> Any:
        if given is None or type(given) in (str, int):
            return given
        raise ValueError("An id is a string or a whole number")

    def to_doc(self) -> Doc:
        return Doc(self.text, meta={} if self.id is None else {"id": self.id})


def _as_text(given: Any) -> Any:
    if not isinstance(given, str | dict):
        raise ValueError('Send a string, or an object such as {"id": 7, "text": "..."}')
    return {"text": given} if isinstance(given, str) else given


class TextsRequest(Strict):
    """What tagging and redaction share."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["Get me to Oslo"]}]})

    texts: list[Annotated[Text, BeforeValidator(_as_text, json_schema_input_type=str | Text)]] = (
        Field(fail_fast=True)
    )
    dictionary: list[DictionaryEntry] | None = Field(
        None,
        fail_fast=True,
        description="A mapping from text to label, or a list of texts and entries.",
    )
    patterns: list[DictionaryPattern] = Field([], fail_fast=True)

    @field_validator(
        "dictionary",
        mode="before",
        json_schema_input_type=dict[str, str | None] | list[str | DictionaryEntry] | None,
    )
    @classmethod
    def _as_entries(cls, given: Any) -> Any:
        if isinstance(given, dict | list) and len(given) > DICTIONARY_ENTRIES:
            raise ValueError(f"There are over {DICTIONARY_ENTRIES:,} entries. Send fewer")
        if isinstance(given, dict):
            return [{"text": text, "label": label} for text, label in given.items()]
        if isinstance(given, list):
            return [{"text": item} if isinstance(item, str) else item for item in given]
        return given

    @model_validator(mode="after")
    def _within_limits(self, info: ValidationInfo) -> Self:
        assert isinstance(info.context, Limits)
        limits, analyses = info.context, getattr(self, "top_k", None) or 1
        if len(self.texts) > limits.texts:
            raise ValueError(f"There are {len(self.texts):,} texts. Send at most {limits.texts:,}")
        check_work(self.characters, analyses, _most_at_one_place(self.dictionary or []), limits)
        return self

    @property
    def characters(self) -> int:
        return sum(len(each.text) for each in self.texts)

    def compile_dictionary(self) -> Dictionary | None:
        return Dictionary(each.to_entry() for each in self.dictionary) if self.dictionary else None

    def compile_patterns(self) -> Dictionary:
        numbered = enumerate(self.patterns)
        patterns = (each.to_pattern(Source(f"patterns.{at}")) for at, each in numbered)
        return compile_patterns(patterns, self.characters)


class TagRequest(TextsRequest):
    """Texts to tag, with the options of a model's call."""

    top_k: int | None = Field(None, ge=1, description="How many whole analyses to list.")
    threshold: float = Field(0.0, ge=0, le=1, description="The least score of an entity.")


class RedactRequest(TextsRequest):
    """Texts to redact. A dictionary and patterns are added to the server's own."""

    labels: list[str] | None = Field(None, fail_fast=True, description="In place of the defaults.")
    also: list[str] = Field([], fail_fast=True, description="Labels to hide beside the defaults.")
    threshold: float | None = Field(None, gt=0, le=1, description="A lower one hides more.")
    builtin: bool | list[str] = Field(True, description="The kinds of fixed form to hide.")
    regions: list[str] = Field(list(PHONE_REGIONS), fail_fast=True, max_length=REGIONS)
    stand_ins: Literal["label", "numbered", "fake"] = Field(
        "label", description="A value has the same one throughout this request."
    )
    numbered: bool = Field(False, description="The same as numbered `stand_ins`.")
    any_script: bool = Field(
        False, description="Go on with a text in a script that was not learnt."
    )

    def redaction(self) -> Redaction:
        return Redaction(
            labels=None if self.labels is None else tuple(self.labels),
            threshold=self.threshold,
            also=tuple(self.also),
            builtin=self.builtin if isinstance(self.builtin, bool) else tuple(self.builtin),
            regions=tuple(self.regions),
            stand_ins="numbered" if self.numbered else self.stand_ins,
            any_script=self.any_script,
        )


def _most_at_one_place(entries: list[DictionaryEntry]) -> int:
    """Of each length, one forced entry can match at a place, and one more for each label."""
    labels = {each.label for each in entries if each.weight != "force"}
    longest = max((len(each.text) for each in entries), default=0)
    return min(len(entries), longest * (1 + len(labels)))


def check_work(characters: int, top_k: int, matches_a_place: int, limits: Limits) -> None:
    """Alternatives and dictionary entries multiply the memory that a small body can take."""
    if top_k > limits.top_k:
        raise ValueError(f"top_k is over {limits.top_k}. Ask for fewer")
    if characters * top_k > limits.body:
        raise ValueError(f"top_k times the characters is over {limits.body:,}. Lower one of them")
    if characters * matches_a_place > DICTIONARY_MATCHES:
        raise ValueError(
            f"The dictionary could match over {DICTIONARY_MATCHES:,} times. "
            "Send less text or fewer entries"
        )
