from pathlib import Path

import pytest

from offscope import Detector

HANDBOOK = Path(__file__).parents[2] / "examples" / "handbook"


@pytest.fixture(scope="session")
def handbook():
    """The folder of the sample app: docs/, questions.txt and test.csv."""
    return HANDBOOK


@pytest.fixture(scope="session")
def documented():
    return Detector.train(docs=HANDBOOK / "docs")
