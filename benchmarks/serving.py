"""Load `spanwise serve` with clients that send one sentence a request, and check every answer.

    python benchmarks/serving.py MODEL DATA [--requests 3000] [--rounds 3] [--threads N]

Each round times `pipe` and then the server on the same sentences. The clients run in this process,
on the server's machine. Resident memory is read from /metrics, which has it on Linux.
"""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from urllib.request import urlopen

import spanwise
from spanwise.formats import to_record

CLIENTS, OVERLOAD_CLIENTS, OVERLOAD_TEXTS = 32, 600, 4
SCORE_TOLERANCE = 1e-3


def request(texts, route="/tag"):
    body = json.dumps({"texts": texts}).encode()
    head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return head.encode() + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


async def load(port, requests, clients):
    """For each request its status, body and seconds. A full HTTP client would take a core."""
    answers, waiting = [None] * len(requests), iter(enumerate(requests))

    async def client(reader, writer):
        for number, message in waiting:
            began = time.perf_counter()
            writer.write(message)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            answers[number] = int(head[9:12]), body, time.perf_counter() - began
        writer.close()

    connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(clients)]
    await asyncio.gather(*(client(*each) for each in connections))
    return answers


def is_same(one, other):
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return abs(one - other) < SCORE_TOLERANCE if isinstance(one, float) else one == other


def metric(port, name):
    with urlopen(f"http://127.0.0.1:{port}/metrics") as answer:
        return float(re.search(rf"^{name} (.*)", answer.read().decode(), re.MULTILINE)[1])


def one_round(model, port, texts, expected):
    """Print a row, and give the server's share of pipe's speed and its wrong answers."""
    began = time.perf_counter()
    for _ in model.pipe(texts):
        pass
    direct = len(texts) / (time.perf_counter() - began)
    requests, batches = [request([t]) for t in texts], metric(port, "spanwise_batch_texts_count")
    began = time.perf_counter()
    answers = asyncio.run(load(port, requests, CLIENTS))
    served = len(texts) / (time.perf_counter() - began)
    wrong = sum(
        status != 200 or not is_same(json.loads(body)["docs"], [expected[text]])
        for text, (status, body, _) in zip(texts, answers, strict=True)
    )
    waits = statistics.quantiles([1000 * seconds for *_, seconds in answers], n=100)
    batch = len(texts) / (metric(port, "spanwise_batch_texts_count") - batches)
    memory = metric(port, "process_resident_memory_bytes") / 2**20
    print(
        f"pipe {direct:,.0f}/s, server {served:,.0f}/s ({served / direct:.0%}), {wrong} wrong, "
        f"median {waits[49]:.1f} ms, 99% {waits[98]:.1f} ms, batch {batch:.1f}, {memory:.1f} MiB"
    )
    return served / direct, wrong


def overload(port, texts):
    burst = [request(texts[:OVERLOAD_TEXTS])] * OVERLOAD_CLIENTS
    answers = asyncio.run(load(port, burst, OVERLOAD_CLIENTS))
    statuses = Counter(status for status, *_ in answers)
    slowest = max((seconds for status, _, seconds in answers if status == 503), default=0)
    print(f"{len(burst)} requests at once: {dict(statuses)}; last 503 in {1000 * slowest:.0f} ms")
    after = asyncio.run(load(port, [request([text]) for text in texts[:200]], CLIENTS))
    print(f"afterwards: {dict(Counter(status for status, *_ in after))}")


def port_of(server):
    """Waits for the server to listen, and passes on whatever it says before."""
    for line in server.stderr:
        if line.startswith("Serving "):
            return int(line.rpartition(":")[2])
        sys.stderr.write(line)
    raise SystemExit("The server did not start.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("data", help="labelled data in any format, of which the texts are used")
    parser.add_argument("--requests", type=int, default=3000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, help="for pipe and for the server")
    options = parser.parse_args()
    model = spanwise.load(options.model, threads=options.threads)
    distinct = [doc.text for doc in spanwise.read(options.data)]
    texts = list(islice(cycle(distinct), options.requests))
    expected = {doc.text: to_record(doc) for doc in model.pipe(distinct[: len(texts)])}
    command = [sys.executable, "-c", "from spanwise.cli import main; main()", "serve"]
    command += ["--model", options.model, "--port", "0"]
    command += ["--threads", str(options.threads)] if options.threads else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = port_of(server)
            rounds = [one_round(model, port, texts, expected) for _ in range(options.rounds)]
            shares, wrong = zip(*rounds, strict=True)
            print(f"median share {statistics.median(shares):.0%}; {sum(wrong)} wrong in all")
            overload(port, texts)
        finally:
            server.terminate()
    sys.exit(any(wrong))


if __name__ == "__main__":
    main()
