"""Time every kind of call, on a short text, on many texts and on one long one.

    python benchmarks/sweep.py ENGLISH CHINESE [--sentences 200] [--model en] [--only REGEX]

ENGLISH is a labelled corpus, and CHINESE has a text on each line. The table has milliseconds of CPU
time, once the kernels are compiled, and in brackets the time at ten times the size. A command runs
in this process, so its time includes loading its model but not starting Python. HTTP's time is the
server's, with a request for each text.
"""

import argparse
import asyncio
import csv
import gc
import io
import logging
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections import deque
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from itertools import cycle, islice
from pathlib import Path

from serving import CLIENTS, load, metric, port_of, request

import spanwise
from spanwise import Dictionary, Doc, Pattern, Span
from spanwise.cli import app

LEAST_SECONDS = 0.1
SHORT_BYTES = 100
TRAINING_SENTENCES = 100


def seconds(run, clock=time.process_time):
    """The mean of as many runs as fill a moment."""
    gc.freeze()  # or a rare collection of all that is loaded would fall on one cell
    began, runs = clock(), 0
    while not runs or clock() - began < LEAST_SECONDS:
        run()
        runs += 1
    return (clock() - began) / runs


def as_one(docs):
    """Documents joined into one, with their spans."""
    spans, start = [], 0
    for doc in docs:
        spans += (Span(s.start + start, s.end + start, s.label, s.text) for s in doc.spans)
        start += len(doc.text) + 1
    return [Doc(" ".join(doc.text for doc in docs), spans)]


def in_python(function):
    """A timer for a function of a list of texts."""

    def timer(docs):
        texts = [doc.text for doc in docs]
        return seconds(lambda: deque(function(texts), maxlen=0))

    return timer


def command(line, folder):
    """A timer for a command, in which IN.txt, IN.csv and IN.jsonl stand for the documents."""

    def run():
        words = [str(folder / w) if w.startswith(("IN.", "OUT")) else w for w in line.split()]
        with redirect_stdout(io.StringIO()), redirect_stderr(errors := io.StringIO()):
            if (status := app(words, standalone_mode=False)) and not line.startswith("check"):
                raise SystemExit(f"{line} ended with {status}: {errors.getvalue()}")

    def timer(docs):
        (folder / "IN.txt").write_text("".join(f"{doc.text}\n" for doc in docs), "utf-8")
        spanwise.write(docs, folder / "IN.jsonl")
        with (folder / "IN.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(doc.text for doc in docs)])
        return seconds(run)

    return timer


def over_http(model, route):
    """A timer with a server of its own."""

    @contextmanager
    def serving():
        line = [sys.executable, "-m", "spanwise", "serve", "--model", model, "--port", "0"]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield timer_of(port_of(server))
            finally:
                server.terminate()

    def timer_of(port):
        def timer(docs):
            copies = 200 if len(docs) == 1 and len(docs[0].text) < 1000 else 1
            requests = [request([doc.text], route) for doc in docs] * copies

            def run():
                answers = asyncio.run(load(port, requests, min(CLIENTS, len(docs))))
                assert {status for status, *_ in answers} == {200}

            return seconds(run, lambda: metric(port, "process_cpu_seconds_total")) / copies

        return timer

    return serving


def calls(name, english, folder):
    """The name of each row, and its timer or what starts one."""
    model, zh = spanwise.load(name), spanwise.load("zh")
    names = Dictionary({span.text: "NAME" for doc in english for span in doc.spans})
    patterns = Dictionary([Pattern(r"\b\d{4}\b", "YEAR"), Pattern(r"\b[A-Z]{2,5}\b", "CODE")])
    return {
        "tag, Python, `pipe`": in_python(model.pipe),
        "tag, Python, a call for each": in_python(lambda texts: map(model, texts)),
        "tag, command": command(f"tag IN.txt -m {name} -o OUT.jsonl", folder),
        "tag, HTTP": over_http(name, "/tag"),
        "tag Chinese, Python, `pipe`": in_python(zh.pipe),
        "tag Chinese, HTTP": over_http("zh", "/tag"),
        "dictionary, Python": in_python(lambda texts: model.pipe(texts, dictionary=names)),
        "patterns, Python": in_python(lambda texts: model.pipe(texts, dictionary=patterns)),
        "three alternatives, Python": in_python(lambda texts: model.pipe(texts, top_k=3)),
        "tag a table, command": command(f"tag IN.csv -m {name} -o OUT.csv", folder),
        "redact, Python, `pipe`": in_python(lambda texts: spanwise.Redactor().pipe(texts)),
        "redact, Python, a call for each": in_python(lambda texts: map(spanwise.redact, texts)),
        "redact, command": command("redact IN.txt -o OUT.txt", folder),
        "redact, HTTP": over_http("pii", "/redact"),
        "redact a table, command": command("redact IN.csv -o OUT.csv", folder),
        "`check`": command("check IN.jsonl", folder),
        "`convert`": command("convert IN.jsonl -o OUT.conll", folder),
        "`eval`": command(f"eval IN.jsonl -m {name}", folder),
        "`suggest`": command(f"suggest IN.txt -m {name} -o OUT.jsonl", folder),
    }


def cell(timer, *inputs):
    """Each time to three figures."""
    first, *larger = (f"{float(f'{1000 * timer(docs):.3g}'):,g}" for docs in inputs)
    return " ".join([first, *(f"({each})" for each in larger)])


def row(name, timer, docs, count):
    few, many = (list(islice(cycle(docs), size)) for size in (count, 10 * count))
    short = [min(docs, key=lambda doc: abs(len(doc.text.encode()) - SHORT_BYTES))]
    for warm in short, few[:50], as_one(few[:50]):
        timer(warm)
    cells = cell(timer, short), cell(timer, few, many), cell(timer, as_one(few), as_one(many))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def special_rows(name, english, folder, count):
    """The name of each row that has inputs of its own, and what gives its cells."""
    marks = [[Doc("a" + "\u0301\u0327" * size)] for size in (10 * count, 100 * count)]
    model, line = spanwise.load(name), "train IN.jsonl --out OUT --encoder compact --epochs 3"
    trainer = command(f"{line} --overwrite", folder)
    sizes = (english[:size] for size in (TRAINING_SENTENCES, 10 * TRAINING_SENTENCES))
    return {
        "tag a run of combining marks": lambda: f" | | {cell(in_python(model.pipe), *marks)}",
        f"`train` on {TRAINING_SENTENCES} sentences, three epochs of `compact`": lambda: (
            trainer(english[:20]) and f" | {cell(trainer, *sizes)} |"
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("english")
    parser.add_argument("chinese")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--model", default="en")
    parser.add_argument("--only", default="", help="the rows whose names match this")
    options = parser.parse_args()
    warnings.simplefilter("ignore", spanwise.DataWarning)
    logging.disable()
    english, count = (
        [Doc(d.text, d.spans) for d in spanwise.read(options.english)],
        options.sentences,
    )
    chinese = list(map(Doc, Path(options.chinese).read_text("utf-8").split()))
    print(f"| Call | One sentence | {count:,} texts | The same as one text |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as place:
        for name, timer in calls(options.model, english, Path(place)).items():
            if re.search(options.only, name):
                with timer() if "HTTP" in name else nullcontext(timer) as started:
                    row(name, started, chinese if "Chinese" in name else english, count)
        for name, cells in special_rows(options.model, english, Path(place), count).items():
            if re.search(options.only, name):
                print(f"| {name} |{cells()} |", flush=True)


if __name__ == "__main__":
    main()
