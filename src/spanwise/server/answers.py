"""The server's response bodies. Their docstrings appear in the OpenAPI document."""

from pydantic import BaseModel, Field


class Span(BaseModel):
    """Offsets count code points, and the end is exclusive. The score is a probability."""

    start: int
    end: int
    label: str | None
    text: str
    score: float
    word: bool = Field(False, description="Marks a word whose label is its part of speech.")
    words: list["Span"] = Field([], description="The words inside an entity.")


class Phrase(BaseModel):
    start: int
    end: int
    label: str
    score: float


class Alternative(BaseModel):
    probability: float
    spans: list[Span]


class Record(BaseModel):
    """A line of what `spanwise tag` writes. Keys that do not apply are left out."""

    text: str
    spans: list[Span]
    intent: str | None = None
    intent_score: float | None = None
    phrases: list[Phrase] = []
    alternatives: list[Alternative] = []
    meta: dict[str, str | int] = Field({}, description="Holds the `id`, if the text had one.")


class TagAnswer(BaseModel):
    """A record for each text, in order, and what made them."""

    docs: list[Record]
    model: str
    model_version: str = Field(description="A hash of the model's files.")
    spanwise_version: str


class RedactAnswer(TagAnswer):
    """Each record has the new text, and its spans are the stand-ins in that."""


class Refusal(BaseModel):
    detail: str
