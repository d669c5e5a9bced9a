"""The server beside the same model in process, and under more than it can take at once.

    python -m benchmarks.server --model MODEL --messages FILE [--only speed|proxy|models|crowd]

`speed` is throughput, a lone client's wait and a soak. `proxy` is the time that `--upstream` adds
to the first byte of a stream. The others are for Linux: `models` is the memory of each further
model, and `crowd` is long chats, huge histories, stalled uploads and SIGTERM, under a memory cap.
FILE holds one message a line, or JSON lines with "text". Exits 1 if a target is missed.
"""

import argparse
import json
import re
import subprocess
import sys
import sysconfig
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median, quantiles
from time import perf_counter, process_time
from timeit import timeit

from benchmarks.crowd import crowd
from benchmarks.http_load import HOST, Reply, post, send_all
from offscope import Detector, Verdict
from offscope.server.settings import MAX_BODY_BYTES
from tests.server.mock_openai import mock_openai

CLIENTS = 32
ROUNDS = 5
SOAK_STEPS = 10
FURTHER_MODELS = 8
MALFORMED = [
    (b"", 422),
    (b'{"text": "cut sho', 422),
    (b"\xff\x00\xfe binary", 422),
    (b"[]", 422),
    (b"{}", 422),
    (b'{"text": 7}', 422),
    (b'{"text": "hi", "history": "hello"}', 422),
    (b'{"text": "hi", "history": [{"role": "narrator"}]}', 422),
    (b'{"text": "hi", "explain": "maybe"}', 422),
    (b"[" * 5000, 422),
] * 10 + [(b'{"text": "%s"}' % (b"a" * 100_001), 422), (b" " * (MAX_BODY_BYTES + 1), 413)]


@contextmanager
def server_process(*arguments: Path | str) -> Iterator[tuple[subprocess.Popen, int]]:
    """Run `offscope serve`, and give it with its port."""
    command = [Path(sysconfig.get_path("scripts"), "offscope"), "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, int(re.findall(r":(\d+)", server.stdout.readline())[0])
        finally:
            server.terminate()


@contextmanager
def serving(*arguments: Path | str) -> Iterator[int]:
    with server_process(*arguments) as (_, port):
        yield port


def metric(port: int, name: str) -> float:
    connection = HTTPConnection(HOST, port)
    connection.request("GET", "/metrics")
    return float(re.findall(f"^{name} (.+)$", connection.getresponse().read().decode(), re.M)[0])


def answered(port: int, requests: list[bytes], clients: int) -> list[Reply]:
    replies = send_all(port, requests, clients)
    if any(reply.status != 200 for reply in replies):
        raise SystemExit("The server refused a well-formed request.")
    return replies


def throughput(detector: Detector, port: int, texts: list[str], requests: list[bytes]) -> bool:
    rounds = []
    for _ in range(ROUNDS):  # in turns, so that a slow spell of the machine falls on both
        own_cpu = process_time()
        direct = len(texts) / timeit(lambda: detector.check_many(texts), number=1)
        own_cpu = (process_time() - own_cpu) / len(texts)
        cpu, started = metric(port, "process_cpu_seconds_total"), perf_counter()
        replies = answered(port, requests, CLIENTS)
        served = len(texts) / (perf_counter() - started)
        cpu = (metric(port, "process_cpu_seconds_total") - cpu) / len(texts)
        p99 = quantiles([reply.seconds for reply in replies], n=100)[-1]
        rounds.append((direct, own_cpu, served, cpu, p99))
    direct, own_cpu, served, cpu, p99 = map(median, zip(*rounds, strict=True))
    print(f"In process, in batches: {direct:,.0f}/s; {own_cpu * 1e6:.0f} microseconds of CPU each")
    print(f"{CLIENTS} clients: {served:,.0f}/s, {served / direct:.0%} of that (target 70%)")
    print(f"  p99 {p99 * 1e3:.1f} ms; {cpu * 1e6:.0f} microseconds of server CPU a request")
    return served >= 0.7 * direct


def lone_client(detector: Detector, port: int, texts: list[str], requests: list[bytes]) -> bool:
    direct = median(timeit(lambda text=text: detector.check(text), number=1) for text in texts)
    served = median(reply.seconds for reply in answered(port, requests, clients=1))
    print(f"One message, p50: {direct * 1e3:.2f} ms in process, {served * 1e3:.2f} ms over HTTP")
    print(f"  {(served - direct) * 1e3:.2f} ms more (target 1.5)")
    return served - direct <= 1.5e-3


def is_right(reply: Reply, expected: Verdict | int) -> bool:
    if isinstance(expected, int):
        return reply.status == expected
    if reply.status != 200:
        return reply.status == 503
    found = json.loads(reply.body)
    return all(
        abs(found[name] - value) <= 0.001 if isinstance(value, float) else found[name] == value
        for name, value in asdict(expected).items()
    )


def soak(port: int, requests: list[bytes], verdicts: list[Verdict], total: int) -> bool:
    good = list(zip(requests, verdicts, strict=True))
    bad = [(post("/v1/check", body), status) for body, status in MALFORMED]
    statuses, wrong, memory = Counter(), 0, []
    for step in range(SOAK_STEPS):
        numbers = range(step * total // SOAK_STEPS, (step + 1) * total // SOAK_STEPS)
        cases = [good[n % len(good)] if n % 10 else bad[n // 10 % len(bad)] for n in numbers]
        replies = send_all(port, [request for request, _ in cases], CLIENTS)
        statuses.update(reply.status for reply in replies)
        wrong += sum(not is_right(r, case[1]) for r, case in zip(replies, cases, strict=True))
        memory.append(metric(port, "process_resident_memory_bytes") / 2**20)
    print(f"Soak of {total:,}, a tenth malformed: {wrong} wrong; statuses {dict(statuses)}")
    print(f"  MiB resident after each tenth: {' '.join(f'{size:.0f}' for size in memory)}")
    return wrong == 0 and memory[-1] <= 1.03 * memory[1]


def speed(model: Path, texts: list[str], soak_size: int) -> list[bool]:
    requests = [post("/v1/check", json.dumps({"text": text}).encode()) for text in texts]
    detector = Detector.load(model)
    verdicts = detector.check_many(texts)
    with serving(model) as port:
        return [
            throughput(detector, port, texts, requests),
            lone_client(detector, port, texts[:2000], requests[:2000]),
            not soak_size or soak(port, requests, verdicts, soak_size),
        ]


def first_byte(connection: HTTPConnection, path: str, body: bytes) -> float:
    """Seconds until the first byte of the stream itself."""
    started = perf_counter()
    connection.request("POST", path, body)
    reply = connection.getresponse()
    reply.read(1)
    seconds = perf_counter() - started
    if b"Done." not in reply.read():
        raise SystemExit("The proxy did not pass on a message that is in scope.")
    return seconds


def proxy(model: Path, texts: list[str]) -> list[bool]:
    detector, met = Detector.load(model), []
    texts = [text for text in texts[:2000] if detector.check(text)]
    with mock_openai() as upstream, serving(model, "--upstream", upstream.url) as port:
        connections = [HTTPConnection(HOST, number) for number in (upstream.server_port, port)]
        for path, field in ("/v1/chat/completions", "messages"), ("/v1/responses", "input"):
            rounds = []
            for text in texts:  # in turns, so that a slow spell of the machine falls on all three
                request = {field: [{"role": "user", "content": text}], "stream": True}
                body = json.dumps(request, separators=(",", ":")).encode()
                check = timeit(lambda text=text: detector.check(text), number=1)
                rounds.append((check, *(first_byte(c, path, body) for c in connections)))
            check, direct, proxied = (median(times) * 1e3 for times in zip(*rounds, strict=True))
            added = proxied - direct - check
            print(f"First byte of {path}, p50: {direct:.2f} ms direct, {proxied:.2f} ms by proxy")
            print(f"  {added:.2f} ms more, beyond the check's {check:.2f} (target 3)")
            met.append(added <= 3)
    return met


def further_models(model: Path, texts: list[str]) -> bool:
    """The same folder under several names: each is loaded by itself, as another bot would be."""

    def megabytes(count: int) -> float:
        names = [f"bot{number}" for number in range(count)]
        bodies = [json.dumps({"text": text, "explain": True}).encode() for text in texts[:500]]
        with serving(*(f"{name}={model}" for name in names)) as port:
            answered(port, [post(f"/{n}/v1/check", body) for n in names for body in bodies], 4)
            return metric(port, "process_resident_memory_bytes") / 1e6

    one = megabytes(1)
    each = (megabytes(1 + FURTHER_MODELS) - one) / FURTHER_MODELS
    print(f"MB resident: {one:.0f} with one model, {each:.1f} for each further one (target 20)")
    return each < 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--messages", type=Path, required=True)
    parser.add_argument("--limit", type=int, help="use a random sample of this many messages")
    parser.add_argument("--soak", type=int, default=100_000, help="requests in the soak; 0 skips")
    parser.add_argument("--only", choices=["speed", "proxy", "models", "crowd"])
    parser.add_argument("--memory", type=int, default=768, help="MiB that the crowded server gets")
    options = parser.parse_args()

    texts = options.messages.read_text(encoding="utf-8").splitlines()
    if options.messages.suffix == ".jsonl":
        texts = [json.loads(line)["text"] for line in texts]
    if options.limit:
        texts = Random(0).sample(texts, min(options.limit, len(texts)))
    met = []
    if options.only in (None, "speed"):
        met += speed(options.model, texts, options.soak)
    if options.only in (None, "proxy"):
        met += proxy(options.model, texts)
    if options.only in (None, "models"):
        met.append(further_models(options.model, texts))
    if options.only in (None, "crowd"):
        with server_process(options.model) as (server, port):
            met += crowd(server, port, texts, options.memory)
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
