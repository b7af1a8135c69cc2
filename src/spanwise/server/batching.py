"""Dynamic batching: concurrent requests queue up, and share one call of the model."""

import asyncio
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from itertools import islice, takewhile

from spanwise import Dictionary, Doc, Model, Redactor
from spanwise.errors import withholding_values
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.server.metrics import Metrics
from spanwise.tagging.model import READ_AHEAD

# A batch takes no more requests once it has this much text, so early ones are not kept waiting.
_BATCH_CHARACTERS = 20_000
_LINGER_SHARE = 0.25
_LONGEST_LINGER = 0.02
_TICK = 0.001
_ENOUGH_JOBS = 64

Outcome = list[Doc] | Exception


class QueueFullError(Exception):
    """No more requests may wait."""


@dataclass(frozen=True, slots=True)
class Redaction:
    """The arguments of ``Redactor``."""

    labels: tuple[str, ...] | None = None
    threshold: float | None = None
    also: tuple[str, ...] = ()
    builtin: bool | tuple[str, ...] = True
    regions: tuple[str, ...] = PHONE_REGIONS
    stand_ins: str = "label"
    any_script: bool = False


@dataclass(frozen=True, slots=True)
class Options:
    """Requests with equal options share a call. Two dictionaries are equal only if they are one."""

    dictionary: Dictionary | None = None
    top_k: int | None = None
    threshold: float = 0.0
    redaction: Redaction | None = None


@dataclass(frozen=True, slots=True, eq=False)
class _Job:
    texts: list[Doc]
    options: Options
    answer: asyncio.Future[list[Doc]]

    @property
    def characters(self) -> int:
        return sum(len(doc.text) for doc in self.texts)


class Batcher:
    """Runs the model on a thread of its own, one batch at a time.

    What arrives during a batch makes up the next one. On an idle server no request waits.
    """

    def __init__(self, model: Model, most_waiting: int, metrics: Metrics) -> None:
        self._model = model
        self._most_waiting = most_waiting
        self._metrics = metrics
        self._jobs: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, "spanwise-model")
        self._worker: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._jobs)

    def check_room(self) -> None:
        if self.waiting >= self._most_waiting:
            raise QueueFullError(
                f"The queue is full, at {self._most_waiting} requests. Try again in a moment."
            )

    def submit(self, texts: list[Doc], options: Options) -> asyncio.Future[list[Doc]]:
        """Queue the texts, and return their future answer. Cancelling it withdraws them."""
        self.check_room()
        job = _Job(texts, options, asyncio.get_running_loop().create_future())
        job.answer.add_done_callback(lambda _: self._withdraw(job))
        self._jobs.append(job)
        self._metrics.queue.set(self.waiting)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return job.answer

    def _withdraw(self, job: _Job) -> None:
        if job.answer.cancelled() and job in self._jobs:
            self._jobs.remove(job)
            self._metrics.queue.set(self.waiting)

    async def _work(self) -> None:
        loop = asyncio.get_running_loop()
        while self._jobs:
            batch = self._take()
            self._metrics.queue.set(self.waiting)
            self._metrics.batches.observe(sum(len(job.texts) for job in batch))
            began = loop.time()
            outcomes = await loop.run_in_executor(self._thread, self._outcomes, batch)
            for job, outcome in zip(batch, outcomes, strict=True):
                if job.answer.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    job.answer.set_exception(outcome)
                else:
                    job.answer.set_result(outcome)
            await self._linger(self.waiting + len(batch), loop.time() - began)

    async def _linger(self, expected: int, batch_seconds: float) -> None:
        """Wait briefly for the clients just answered to ask again, so the next batch is full."""
        clock = asyncio.get_running_loop().time
        end = clock() + min(_LINGER_SHARE * batch_seconds, _LONGEST_LINGER)
        while self.waiting < min(expected, _ENOUGH_JOBS) and clock() + _TICK < end:
            await asyncio.sleep(_TICK)

    def _take(self) -> list[_Job]:
        """Take a batch from the queue: the oldest job, and later ones with the same options."""
        batch, others = [self._jobs.popleft()], []
        characters = batch[0].characters
        while self._jobs and characters < _BATCH_CHARACTERS:
            job = self._jobs.popleft()
            size = job.characters
            if size < _BATCH_CHARACTERS and job.options == batch[0].options:
                batch.append(job)
                characters += size
            else:
                others.append(job)
        self._jobs.extendleft(reversed(others))
        return batch

    def _outcomes(self, batch: list[_Job]) -> list[Outcome]:
        """If a batch fails, each of its jobs runs alone, and only those at fault fail again."""
        try:
            with withholding_values() if batch[0].options.redaction else nullcontext():
                return [*self._tag(batch)]
        except Exception as error:
            if len(batch) == 1:
                return [error]
        return [outcome for job in batch for outcome in self._outcomes([job])]

    def _tag(self, batch: list[_Job]) -> list[list[Doc]]:
        options = batch[0].options
        if options.redaction is not None:
            docs = self._redacted(batch, options.redaction)
        else:
            docs = self._model.pipe(
                [text for job in batch for text in job.texts],
                dictionary=options.dictionary,
                top_k=options.top_k,
                threshold=options.threshold,
            )
        # The model works lazily, so it stops at its next block once all the clients have left.
        docs = takewhile(lambda _: not all(job.answer.cancelled() for job in batch), docs)
        return [list(islice(docs, len(job.texts))) for job in batch]

    def _redacted(self, batch: list[_Job], how: Redaction) -> Iterator[Doc]:
        """Each request has its own stand-ins, so none learns what another's texts hold."""
        redactor = Redactor(self._model, dictionary=batch[0].options.dictionary, **asdict(how))
        texts = (doc for job in batch for doc in job.texts)
        found = (each for _, block in redactor._in_blocks(texts, READ_AHEAD) for each in block)
        for job in batch:
            redactor.forget()
            for doc in job.texts:
                [[result]] = redactor.replace([[doc.text]], [next(found)])
                yield Doc(result.text, result.stand_in_spans(), meta=doc.meta)
