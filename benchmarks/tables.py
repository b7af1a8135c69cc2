"""The commands on a large table: their speed, memory, workers and resuming.

python benchmarks/tables.py tag TEXT_FILE --model zh --rows 1000000
python benchmarks/tables.py redact --megabytes 200

`tag` goes from Parquet to Parquet, beside `pipe` on the same texts in memory. The file's lines are
repeated to fill a single row group. Each contender runs in a process of its own on one thread, and
is timed by the processor time that it uses once the model has been loaded and has tagged a text.

`redact` makes a CSV of invented tickets, and runs the command on a fifth of it, on all of it with
one worker and with two, and once more with a kill half way and --resume. Each process has one
thread, and is timed by the clock from its start. It needs two idle cores.
"""

import argparse
import csv
import filecmp
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import count, cycle, islice
from pathlib import Path
from unittest import mock

import spanwise
from spanwise.cli import app

FIRST = ["Maria", "John", "Aiko", "Tevita", "Sipho", "Nora", "Raj", "Ingrid", "Omar", "Chloe"]
LAST = ["Garcia", "Smith", "Tanaka", "Fonua", "Dlamini", "Vale", "Patel", "Berg", "Reed", "Okafor"]
SENTENCES = [
    "The parcel for order {order} arrived late, and the box was open on one side.",
    "I spoke to {name} on Tuesday, who promised a refund within the week.",
    "Please call me on 212-555-01{two} after six, as I am at work until then.",
    "The app shows an error when I open the settings, even after the latest update.",
    "We have checked the account, and the second charge will be returned in three days.",
    "Thank you for the quick answer; the new part fits and all is well again.",
]


def make_parquet(file: Path, rows: int, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    lines = [line for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    texts = list(islice(cycle(lines), rows))
    table = pa.table({"id": [f"{row:07}" for row in range(rows)], "text": texts})
    pq.write_table(table, path, row_group_size=rows, use_dictionary=False)


def contend(kind: str, name: str, path: str) -> None:
    import pyarrow.parquet as pq

    model = spanwise.load(name, threads=1)
    model("Warm up. 预热。")
    texts = pq.read_table(path)["text"].to_pylist() if kind == "pipe" else []
    start = time.process_time()
    if kind == "pipe":
        deque(model.pipe(texts), maxlen=0)
    else:
        with mock.patch.object(spanwise, "load", return_value=model):
            status = app(["tag", path, "-m", name, "-o", f"{path}.parquet"], standalone_mode=False)
        assert not status
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kibibytes
    print(json.dumps([time.process_time() - start, peak]))


def start(*arguments: object) -> subprocess.Popen[str]:
    command = [sys.executable, __file__, "tag", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def measure_tag(options: argparse.Namespace, folder: Path) -> None:
    if options.step == "make":
        return make_parquet(options.file, options.rows, Path(options.table))
    if options.step:
        return contend(options.step, options.model, options.table)
    for rows in (options.rows // 5, options.rows):
        shared = [options.file, "--model", options.model, "--rows", rows]
        shared += ["--table", folder / "texts.parquet", "--step"]
        start(*shared, "make").communicate()
        # They run at the same time, so that a busy moment costs them alike.
        running = [start(*shared, kind) for kind in ("pipe", "tag")]
        (pipe, _), (tag, peak) = (json.loads(each.communicate()[0]) for each in running)
        print(
            f"{rows:>9,} rows: pipe {rows / pipe:,.0f} rows/s, tag {rows / tag:,.0f} rows/s "
            f"({pipe / tag:.0%}), with a peak of {peak:.0f} MiB"
        )
    return None


def make_tickets(megabytes: float, path: Path) -> None:
    rng = random.Random(0)
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "name", "email", "status", "text"])
        for row in count(1):
            name, other = (f"{rng.choice(FIRST)} {rng.choice(LAST)}" for _ in range(2))
            values = {"order": rng.randrange(10**5), "name": other, "two": rng.randrange(10, 99)}
            text = " ".join(rng.sample(SENTENCES, rng.randint(2, 5))).format(**values)
            email = f"{name.lower().replace(' ', '.')}{rng.randrange(100)}@example.com"
            writer.writerow([row, name, email, rng.choice(["open", "closed"]), text])
            if stream.tell() >= megabytes * 1e6:
                return


def redact(table: Path, output: Path, *options: str) -> subprocess.Popen[bytes]:
    command = ["redact", table, "-o", output, "--stand-ins", "numbered", "--threads", 1, *options]
    return subprocess.Popen([sys.executable, "-m", "spanwise", *map(str, command)])


def timed(title: str, table: Path, output: Path, *options: str) -> float:
    """The peak is that of the largest process, and the processor time that of them all."""
    began = time.perf_counter()
    _, status, usage = os.wait4(redact(table, output, *options).pid, 0)
    assert status == 0
    seconds, size = time.perf_counter() - began, table.stat().st_size / 1e6
    print(
        f"{title:<12}{size:7.1f} MB in {seconds:6.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s "
        f"of processor time), with a peak of {usage.ru_maxrss / 1024:.0f} MiB",
        flush=True,
    )
    return seconds


def measure_redact(options: argparse.Namespace, folder: Path) -> None:
    table, outputs = folder / "in.csv", [folder / f"{n}.csv" for n in ("one", "two", "resumed")]
    for title, share in (("warming up", 0), ("a fifth", 0.2)):
        make_tickets(options.megabytes * share, table)
        timed(title, table, outputs[0], *options.more)
    make_tickets(options.megabytes, table)
    one = timed("one worker", table, outputs[0], *options.more)
    two = timed("two workers", table, outputs[1], "--workers", "2", *options.more)
    killed = redact(table, outputs[2], "--workers", "2", *options.more)
    half = outputs[0].stat().st_size / 2
    while killed.poll() is None and sum(map(size_of, folder.glob(".spanwise-*.tmp"))) < half:
        time.sleep(0.05)
    killed.kill()
    print("killed half way" if killed.wait() else "the run ended before it could be killed")
    timed("resumed", table, outputs[2], "--workers", "2", "--resume", *options.more)
    assert all(filecmp.cmp(outputs[0], other, shallow=False) for other in outputs[1:])
    print(f"Two workers are {one / two:.2f} times as fast as one. All outputs have the same bytes.")


def size_of(draft: Path) -> int:
    try:
        return draft.stat().st_size
    except FileNotFoundError:
        return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    tag = commands.add_parser("tag")
    tag.add_argument("file", type=Path)
    tag.add_argument("--model", default="zh")
    tag.add_argument("--rows", type=int, default=1_000_000)
    tag.add_argument("--step", choices=["make", "pipe", "tag"], help=argparse.SUPPRESS)
    tag.add_argument("--table", help=argparse.SUPPRESS)
    tag.set_defaults(measure=measure_tag)
    hide = commands.add_parser("redact")
    hide.add_argument("--megabytes", type=float, default=200)
    hide.add_argument("more", nargs="*", help="Further options of spanwise redact, after --.")
    hide.set_defaults(measure=measure_redact)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.measure(options, Path(folder))


if __name__ == "__main__":
    main()
