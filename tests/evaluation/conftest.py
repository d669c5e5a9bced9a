import pytest

from offscope import Detector
from offscope.data.read import read_examples


@pytest.fixture(scope="package")
def examples(bank):
    return read_examples(bank / "intents.csv")


@pytest.fixture(scope="package")
def topics(examples):
    """A detector that retrains in a moment."""
    return Detector.train(examples, method="topics")


@pytest.fixture(scope="package")
def topics_model(topics, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "topics"
    topics.save(folder)
    return folder
