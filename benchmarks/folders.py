"""Benchmark data: folders of train.jsonl and test.jsonl, with rows of {"text", "intent"}."""

import hashlib
import json
from pathlib import Path
from urllib.request import urlopen

CLINC_URL = (
    "https://raw.githubusercontent.com/clinc/oos-eval/"
    "828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_oos_plus.json"
)
CLINC_SHA256 = "bfcca9ae515623541dc1983c94c4ed7cae9d26b42ae47d74b972e51bb6f7a21f"
SETS = ["clinc150", "snips", "fb-multi", "banking77-near", "hint3-sofmattress", "hint3-curekart"]
LANGUAGES = {"spanish": "es", "german": "de", "chinese": "zh", "arabic": "ar"}  # of small bots


def read_rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def small_bots(data: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, (data / "small-bots").iterdir()))


def clinc_folder(folder: Path, url: str = CLINC_URL) -> Path:
    """Write CLINC150 (Larson et al., 2019; CC BY 3.0) into `folder` from the publisher's file."""
    with urlopen(url, timeout=60) as response:
        content = response.read()
    if hashlib.sha256(content).hexdigest() != CLINC_SHA256:
        raise SystemExit(f"{url} is not the file that the figures were measured on.")
    parts = json.loads(content)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (("train", parts["train"]), ("test", parts["test"] + parts["oos_test"])):
        lines = [json.dumps({"text": text, "intent": intent}) + "\n" for text, intent in rows]
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder


def print_table(headers: list[str], rows: list[list]) -> None:
    """Markdown, ready for the docs."""
    for row in (headers, ["---"] * len(headers), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
