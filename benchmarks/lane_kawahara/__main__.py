"""python -m benchmarks.lane_kawahara --data DIR [--method topics|kernel] [--no-speech]

Each scenario's result is kept under --work, so a run that was stopped goes on where it was.
"""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.lane_kawahara.scenarios import scenarios
from benchmarks.lane_kawahara.systems import run_kernel, run_topics
from benchmarks.lane_kawahara.tables import Results, draw_figure, write_up
from offscope.support.files import replacing

RUNS = {"topics": run_topics, "kernel": run_kernel}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds the two dialogue folders")
    parser.add_argument("--work", type=Path, default=Path("build/lane_kawahara"))
    parser.add_argument("--method", choices=RUNS, help="run only this; show the other as kept")
    parser.add_argument("--again", action="store_true", help="drop the kept results of what runs")
    parser.add_argument("--develop", action="store_true", help="use training dialogues only")
    parser.add_argument("--no-speech", action="store_true", help="needs no Flite and no Whisper")
    options = parser.parse_args()

    folder = options.work / ("develop" if options.develop else "test")
    chosen = [options.method] if options.method else list(RUNS)
    for method in chosen if options.again else ():
        for file in folder.glob(f"{method}-*.json"):
            file.unlink()

    results: Results = {}
    heard = None if options.develop or options.no_speech else options.work / "heard.json"
    for scenario in scenarios(options.data, heard, options.develop):
        found = results.setdefault(scenario.language, {}).setdefault(scenario.topic, {"rates": {}})
        for method, run in RUNS.items():
            file = folder / f"{method}-{scenario.language}-{scenario.topic}.json"
            if method in chosen and not file.exists():
                print(f"{method}: {scenario.language} without {scenario.topic}", file=sys.stderr)
                with replacing(file) as scratch:
                    scratch.write_text(json.dumps(run(scenario)))
            if file.exists():
                kept = json.loads(file.read_bytes())
                found.update(kept, rates=found["rates"] | kept["rates"])

    print(*write_up(results), sep="\n\n")
    if heard:
        draw_figure(results, options.work / "figure-4.png")


if __name__ == "__main__":
    main()
