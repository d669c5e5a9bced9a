import pytest

from offscope.data.read import read_examples


@pytest.fixture(scope="package")
def labelled(bank):
    return read_examples(bank / "test.csv")


@pytest.fixture(scope="package")
def texts(labelled):
    return [row.text for row in labelled]


@pytest.fixture(scope="package")
def verdicts(detector, texts):
    return detector.check_many(texts)
