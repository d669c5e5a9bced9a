"""The part of `benchmarks.server` that gives the server more than it can take at once."""

import asyncio
import json
import re
from collections import Counter
from pathlib import Path
from random import Random
from statistics import median, quantiles
from subprocess import Popen
from time import perf_counter

import uvloop

from benchmarks.http_load import Reply, post, send_one
from offscope.data.text import MAX_MESSAGE_LENGTH

CHATS, TURNS = 200, 20
SENTENCES_AN_ANSWER = 4
HUGE_TURNS, HUGE_PATIENCE = 40, 1  # the last in seconds
# In the time of a lone check, so that those who stay keep under half a core busy on any machine.
HUGE_EVERY = 500
ONE_STAYS_IN = 4  # the other senders of huge histories leave without their answers
LONE_EVERY = 0.02
STALLED_UPLOADS = 60
STOPPING_BATCHES = 8


class Traffic:
    """Requests whose turns are all new, so that the server has none of them in its cache."""

    def __init__(self, texts: list[str]) -> None:
        self._texts, self._random = texts, Random(0)
        self._long = [json.dumps(self.long_text())[1:-1].encode() for _ in range(HUGE_TURNS)]

    def sentences(self, count: int) -> str:
        drawn = self._random.choices(self._texts, k=count)
        return ". ".join(f"{text} {self._random.randrange(10**6)}" for text in drawn)

    def long_text(self) -> str:
        return self.sentences(MAX_MESSAGE_LENGTH // 10)[: MAX_MESSAGE_LENGTH - 10]

    def short(self) -> bytes:
        return _check({"text": self._random.choice(self._texts)})

    def chat(self) -> bytes:
        history = []
        for _ in range(TURNS // 2):
            history.append({"role": "user", "content": self.sentences(1)})
            history.append({"role": "assistant", "content": self.sentences(SENTENCES_AN_ANSWER)})
        return _check({"text": self.sentences(1), "history": history})

    def huge_history(self) -> bytes:
        turns = (b'"%d %s"' % (self._random.randrange(10**6), text) for text in self._long)
        return post("/v1/check", b'{"text": "yes", "history": [%s]}' % b",".join(turns))

    def huge_batch(self) -> bytes:
        messages = (b'{"text": "%s"}' % text for text in self._long)
        return post("/v1/check/batch", b'{"messages": [%s]}' % b",".join(messages))


def _check(body: dict) -> bytes:
    return post("/v1/check", json.dumps(body).encode())


def _statuses(replies: list[Reply]) -> dict[int, int]:
    return dict(Counter(reply.status for reply in replies))


async def long_chats(port: int, traffic: Traffic) -> bool:
    requests = [traffic.chat() for _ in range(CHATS)]
    idle = median([(await send_one(port, traffic.short())).seconds for _ in range(50)])
    lone: list[Reply] = []
    huge: list[asyncio.Task[Reply]] = []

    async def ask_alone() -> None:
        while True:
            lone.append(await send_one(port, traffic.short()))
            await asyncio.sleep(LONE_EVERY)

    async def send_huge() -> None:
        while True:
            patience = HUGE_PATIENCE if len(huge) % ONE_STAYS_IN else None
            huge.append(asyncio.create_task(send_one(port, traffic.huge_history(), patience)))
            await asyncio.sleep(HUGE_EVERY * idle)

    others = [asyncio.create_task(ask_alone()), asyncio.create_task(send_huge())]
    chats = await asyncio.gather(*(send_one(port, request) for request in requests))
    for task in others:
        task.cancel()
    stayed = (await asyncio.gather(*huge))[::ONE_STAYS_IN]

    waits = [reply.seconds * 1e3 for reply in lone]
    p99 = quantiles(waits, n=100, method="inclusive")[-1]
    print(f"{CHATS} chats of {TURNS} turns at once: statuses {_statuses(chats)}")
    print(f"  before them, a lone request took {1e3 * idle:.1f} ms")
    print(f"  the slowest took {max(reply.seconds for reply in chats):.1f} s")
    print(f"  {len(huge)} histories of 4 MB arrived; those that stayed got {_statuses(stayed)}")
    print(f"  {len(lone):,} lone requests: p50 {median(waits):.1f} ms, p99 {p99:.1f} (target 50)")
    return set(_statuses(chats + stayed + lone)) == {200} and p99 < 50


async def stalled_uploads(port: int, traffic: Traffic) -> bool:
    unfinished = traffic.huge_history()[:-1]
    stalled = asyncio.gather(*(send_one(port, unfinished, 60) for _ in range(STALLED_UPLOADS)))
    await asyncio.sleep(1)
    chat = await send_one(port, traffic.chat())
    replies = await stalled
    longest = max(reply.seconds for reply in replies)
    print(f"{STALLED_UPLOADS} stalled uploads: {_statuses(replies)} within {longest:.0f} s")
    print(f"  a chat among them got {chat.status} in {chat.seconds:.2f} s")
    return set(_statuses(replies)) <= {408, 503} and chat.status == 200


async def sigterm(server: Popen, port: int, traffic: Traffic) -> bool:
    batch = traffic.huge_batch()
    batches = asyncio.gather(*(send_one(port, batch) for _ in range(STOPPING_BATCHES)))
    await asyncio.sleep(2)
    started = perf_counter()
    server.terminate()
    code = await asyncio.to_thread(server.wait)
    seconds = perf_counter() - started
    print(f"SIGTERM during {STOPPING_BATCHES} batches of 4 MB: statuses {_statuses(await batches)}")
    print(f"  exit {code} after {seconds:.1f} s (target 30)")
    return code == 0 and seconds < 30


def crowd(server: Popen, port: int, texts: list[str], cap: int) -> list[bool]:
    """Ends the server. It may allocate `cap` MiB, whether it touches them or not."""
    import resource  # not on Windows

    def memory(field: str) -> int:
        status = Path(f"/proc/{server.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) // 1024

    resource.prlimit(server.pid, resource.RLIMIT_DATA, (cap * 2**20, cap * 2**20))
    traffic, at_start = Traffic(texts), memory("VmRSS")
    met = [uvloop.run(long_chats(port, traffic)), uvloop.run(stalled_uploads(port, traffic))]
    print(f"MiB resident: {at_start} at the start, {memory('VmHWM')} at most; the cap is {cap}")
    return [*met, uvloop.run(sigterm(server, port, traffic))]
