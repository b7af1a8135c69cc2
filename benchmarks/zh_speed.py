"""The bundled Chinese model beside jieba and rjieba, on one core.

    python benchmarks/zh_speed.py TEXT_FILE [--only stream start dictionary line]

The file has a document a line, of which the first 200,000 characters are used.
"""

import argparse
import logging
import random
import subprocess
import sys
import time
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median

import jieba
import jieba.posseg
import rjieba
from timing import race

import spanwise
import spanwise.jieba

CHARACTERS = 200_000
ENTRIES = 500_000
FIRST_RESULT = {
    "jieba": "import jieba; print(list(jieba.tokenize('南京市长江大桥')), flush=True)",
    "Spanwise": "import spanwise; print(spanwise.load({model!r})('南京市长江大桥'), flush=True)",
}
ONE_LINE = """
import sys, time, spanwise
model, text = spanwise.load({model!r}, threads=1), sys.stdin.read()
model(text[:2000])
start = time.perf_counter()
model(text)
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def show(times: dict[str, float], texts: list[str]) -> None:
    characters, base = sum(map(len, texts)), next(iter(times.values()))
    for name, seconds in times.items():
        each = 1e6 * seconds / characters
        print(f"  {name:32} {each:6.2f} µs a character  {base / seconds:5.2f} times as fast")


def stream(name: str, texts: list[str]) -> None:
    """The rows of spanwise.jieba are always those of the bundled model."""
    model, few = spanwise.load(name, threads=1), texts[::10]
    contenders = {
        "jieba.lcut": partial(map, jieba.lcut, texts),
        "rjieba.cut": partial(map, rjieba.cut, texts),
        "spanwise.jieba.lcut": partial(map, spanwise.jieba.lcut, texts),
        "Spanwise, pipe": partial(model.pipe, texts),
        "Spanwise, a call a text": partial(map, model, texts),
    }
    show(race(contenders, rounds=9), texts)
    contenders = {
        "jieba.posseg": partial(map, jieba.posseg.lcut, few),
        "spanwise.jieba.posseg": partial(map, spanwise.jieba.posseg.lcut, few),
        "Spanwise, pipe": partial(model.pipe, few),
    }
    show(race(contenders, rounds=5), few)


def start(name: str, _: list[str]) -> None:
    """From starting Python to the first result. Both have their caches on disk."""
    times: dict[str, list[float]] = {contender: [] for contender in FIRST_RESULT}
    for contender, program in [*FIRST_RESULT.items()] * 9:
        command, began = [sys.executable, "-c", program.format(model=name)], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            child.stdout.readline()
            times[contender].append(time.perf_counter() - began)
    for contender, each in times.items():
        print(f"  {contender:32} {median(each):6.2f} s to the first result")


def dictionary(name: str, texts: list[str]) -> None:
    """jieba's own words, which match all over a text, and pairs of them to make up the number."""
    lines = Path(jieba.__file__).with_name("dict.txt").read_text("utf-8").splitlines()
    words, draw = [line.split()[0] for line in lines], random.Random(0)
    entries = set(words)
    while len(entries) < ENTRIES:
        entries.add("".join(draw.choices(words, k=2)))
    model, began = spanwise.load(name, threads=1), time.perf_counter()
    forced = spanwise.Dictionary(entries)
    print(f"  {ENTRIES:,} entries compile in {time.perf_counter() - began:.1f} s")
    favoured = spanwise.Dictionary(spanwise.Entry(entry, weight=1.0) for entry in entries)
    del lines, words, entries
    options = {"no dictionary": None, "all forced": forced, "all favoured": favoured}
    contenders = {key: partial(model.pipe, texts, dictionary=each) for key, each in options.items()}
    show(race(contenders, rounds=7), texts)


def line(name: str, texts: list[str]) -> None:
    """Each size in a process of its own, with its peak memory as Linux reports it."""
    for size in (100_000, 1_000_000):
        text = ("".join(texts) * (size // CHARACTERS + 2))[:size]
        command = [sys.executable, "-c", ONE_LINE.format(model=name)]
        seconds, peak = map(float, subprocess.check_output(command, input=text.encode()).split())
        print(f"  one line of {size:9,} characters {seconds:6.2f} s  {peak / 1024:5.0f} MB")


def main() -> None:
    parts = {part.__name__: part for part in (stream, start, dictionary, line)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="zh")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    lines = list(filter(None, options.file.read_text("utf-8-sig").splitlines()))
    totals = accumulate(map(len, lines))
    texts = [text for text, total in zip(lines, totals, strict=True) if total <= CHARACTERS]
    jieba.setLogLevel(logging.ERROR)
    jieba.initialize()
    print(f"{len(texts):,} texts of {sum(map(len, texts)):,} characters")
    for part in options.only:
        parts[part](options.model, texts)


if __name__ == "__main__":
    main()
