"""`spanwise tag` from Parquet to Parquet, beside `pipe` on the same texts in memory.

python benchmarks/tables.py TEXT_FILE --model zh --rows 1000000

The file's lines are repeated to fill the rows, which are stored as a single row group. Each
contender runs in a process of its own on one thread, and is timed by the processor time that it
uses once the model has been loaded and has tagged a text.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq

import spanwise
from spanwise.cli import app


def make(file: Path, rows: int, path: Path) -> None:
    lines = [line for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    texts = list(islice(cycle(lines), rows))
    table = pa.table({"id": [f"{row:07}" for row in range(rows)], "text": texts})
    pq.write_table(table, path, row_group_size=rows, use_dictionary=False)


def contend(kind: str, name: str, path: str) -> None:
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
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="zh")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--step", choices=["make", "pipe", "tag"], help=argparse.SUPPRESS)
    parser.add_argument("--table", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step == "make":
        return make(options.file, options.rows, Path(options.table))
    if options.step:
        return contend(options.step, options.model, options.table)
    with tempfile.TemporaryDirectory() as folder:
        for rows in (options.rows // 5, options.rows):
            shared = [options.file, "--model", options.model, "--rows", rows]
            shared += ["--table", Path(folder) / "texts.parquet", "--step"]
            start(*shared, "make").communicate()
            # They run at the same time, so that a busy moment costs them alike.
            running = [start(*shared, kind) for kind in ("pipe", "tag")]
            (pipe, _), (tag, peak) = (json.loads(each.communicate()[0]) for each in running)
            print(
                f"{rows:>9,} rows: pipe {rows / pipe:,.0f} rows/s, tag {rows / tag:,.0f} rows/s "
                f"({pipe / tag:.0%}), with a peak of {peak:.0f} MiB"
            )
    return None


if __name__ == "__main__":
    main()
