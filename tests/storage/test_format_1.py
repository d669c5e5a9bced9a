"""Models that the first release saved. `make_format_1.py` says how they were made."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from offscope import Detector
from offscope.data.read import read_examples
from offscope.evaluation import evaluate
from offscope.methods import METHODS

SAVED = Path(__file__).parent / "format_1"
CONVERT_OFFLINE = """
import sys
from offscope import Detector
for folder in sys.argv[1:]:
    Detector.load(folder).save(folder + "-converted")
assert not {"torch", "transformers"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("format-1")
    for method in METHODS:
        shutil.unpack_archive(SAVED / f"{method}.tar.xz", root / method)
    environment = os.environ | {"HF_HOME": str(root / "empty"), "HF_HUB_OFFLINE": "1"}
    program = [sys.executable, "-c", CONVERT_OFFLINE, *(root / method for method in METHODS)]
    subprocess.run(program, env=environment, check=True)
    return root


@pytest.mark.parametrize("method", METHODS)
def test_it_opens_offline_on_the_base_install_and_judges_as_it_did(folders, bank, method):
    assert json.loads((folders / method / "offscope.json").read_text())["format"] == 1
    detector = Detector.load(folders / f"{method}-converted")
    assert detector.settings.method == method
    assert detector.false_reject_rate == 0.2
    assert set(detector.examples) > set(read_examples(bank / "intents.csv"))

    before = json.loads((SAVED / "figures.json").read_text())[method]
    after = evaluate(detector, read_examples(bank / "test.csv")).metrics
    # One of these 200 messages moves a figure by most of a point; benchmarks/migration.py is finer.
    assert after["auroc"] > before["auroc"] - 0.01
    assert after["false_reject_rate"] == pytest.approx(before["false_reject_rate"], abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_its_confidence_is_about_the_share_of_right_intents(folders, bank, method):
    found = evaluate(Detector.load(folders / f"{method}-converted"), bank / "test.csv")
    stated = [verdict.confidence for row, verdict in found.outcomes if row.intent]
    assert sum(stated) / len(stated) == pytest.approx(found.metrics["accuracy"], abs=0.07)


def test_its_intents_can_be_given_rates(folders):
    detector = Detector.load(folders / "topics-converted")
    even = detector.calibrate(even=True)
    assert even.threshold == detector.threshold
    assert even.model.decider.shifts.std() > 0.01


def test_what_logs_taught_it_is_kept_when_it_takes_new_rows(folders):
    detector = Detector.load(folders / "kernel-converted")
    retrained = detector.retrain([*detector.examples, *read_examples([("wire cash", "transfer")])])
    for method in (detector.method, retrained.method):
        without = replace(method, lessons=None)
        assert (
            method.score(["can i get a mortgage"]).scope
            < without.score(["can i get a mortgage"]).scope - 0.1
        )
    assert retrained.model.decider.calibration.traffic
