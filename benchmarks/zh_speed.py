"""The bundled Chinese model beside jieba and rjieba, on one core.

    python benchmarks/zh_speed.py TEXT_FILE [--only modes stream start dictionary line]

The file has a document a line, of which the first 200,000 characters are used.
"""

import argparse
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median
from types import ModuleType

import jieba
import jieba.analyse
import jieba.posseg
import rjieba
from timing import race

import spanwise
import spanwise.jieba

CHARACTERS = 200_000
ENTRIES = 500_000
ROUNDS = 7
USER_WORDS = 4_000
FIRST_RESULT = {
    "jieba": "import jieba; print(jieba.lcut('南京市长江大桥'), flush=True)",
    "spanwise.jieba": "import spanwise.jieba as j; print(j.lcut('南京市长江大桥'), flush=True)",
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


def with_user_words(module: ModuleType, texts: list[str]) -> Callable[[str], list[str]]:
    """The words are pairs of the texts' own, so most lines have some. They come without counts."""
    pairs = {a + b for text in texts for a, b in pairwise(jieba.cut(text)) if (a + b).isalpha()}
    tokenizer = module.Tokenizer()
    tokenizer.load_userdict(random.Random(0).sample(sorted(pairs), min(USER_WORDS, len(pairs))))
    return tokenizer.lcut


def modes(_: str, texts: list[str]) -> None:
    """Each call of spanwise.jieba, line by line, beside the same call of jieba and of rjieba."""
    modules = jieba, spanwise.jieba
    calls = {
        "lcut": [*(each.lcut for each in modules), rjieba.cut],
        f"lcut with {USER_WORDS:,} user words": [with_user_words(each, texts) for each in modules],
        "lcut_for_search": [*(each.lcut_for_search for each in modules), rjieba.cut_for_search],
        "full mode": [*(partial(each.lcut, cut_all=True) for each in modules), rjieba.cut_all],
        "tokenize": [*(lambda t, m=each: list(m.tokenize(t)) for each in modules), rjieba.tokenize],
        "posseg.lcut": [*(each.posseg.lcut for each in modules), rjieba.tag],
        "analyse.extract_tags": [each.analyse.extract_tags for each in modules],
    }
    for title, functions in calls.items():
        own = texts[::10] if title == "posseg.lcut" else texts
        named = zip(("jieba", "spanwise.jieba", "rjieba"), functions, strict=False)
        print(title)
        show(race({name: partial(map, call, own) for name, call in named}, ROUNDS), own)


def stream(name: str, texts: list[str]) -> None:
    """The network, which also gives tags, entities and scores."""
    model = spanwise.load(name, threads=1)
    contenders = {
        "jieba.lcut": partial(map, jieba.lcut, texts),
        "Spanwise, pipe": partial(model.pipe, texts),
        "Spanwise, a call a text": partial(map, model, texts),
    }
    show(race(contenders, ROUNDS), texts)


def first_result(program: str, **variables: str) -> float:
    command, began = [sys.executable, "-c", program], time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as child:
        child.stdout.readline()
        return time.perf_counter() - began


def start(name: str, _: list[str]) -> None:
    """From starting Python to the first result: with caches on disk, and with an empty cache.

    Have NUMBA_CACHE_DIR set, or compiled code in the package's own folders is found both times.
    """
    for contender, template in FIRST_RESULT.items():
        program = template.format(model=name)
        warm = median(first_result(program) for _ in range(ROUNDS))
        with tempfile.TemporaryDirectory() as empty:
            cold = first_result(program, NUMBA_CACHE_DIR=empty)
        print(f"  {contender:32} {warm:6.2f} s to the first result, {cold:5.2f} s if it compiles")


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
    parts = {part.__name__: part for part in (modes, stream, start, dictionary, line)}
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
