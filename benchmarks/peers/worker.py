"""Train and time one system, in a process of its own: worker SYSTEM DATA FOLDER SECONDS."""

import json
import resource
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.folders import read_rows
from benchmarks.peers.systems import OURS, PEERS


def timed(work, *arguments):
    started = perf_counter()
    result = work(*arguments)
    return result, perf_counter() - started


def main(system: str, data: Path, folder: Path, seconds: float) -> None:
    """Each kind of timing repeats for about `seconds`."""
    train, texts = (
        read_rows(data / "train.jsonl"),
        [r["text"] for r in read_rows(data / "test.jsonl")],
    )
    columns = [row["text"] for row in train], [row["intent"] for row in train]
    predict, training = timed((OURS | PEERS)[system], *columns, folder)
    predict(texts[:50])
    (intents, scores), first = timed(predict, texts)
    batches = [first] + [timed(predict, texts)[1] for _ in range(min(int(seconds / first), 20))]
    singles = []
    for text in texts[:: 1 + len(texts) // 1000]:
        if sum(singles) <= seconds:
            singles.append(timed(predict, [text])[1])
    result = {
        "training": training,
        "rate": len(texts) / median(batches),
        "single": median(singles),
        "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        "intents": intents and list(map(str, intents)),
        "scores": intents and list(map(float, scores)),
    }
    folder.with_suffix(".json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]))
