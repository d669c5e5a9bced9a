import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope.data.read import read_examples
from offscope.data.text import normalize
from offscope.methods.fast.lexicon import Lexicon
from offscope.training.rows import build_training_set

WORDS = st.sampled_from(["my", "card", "balanse", "pay", "the", "bill", "what's", "残高"])


@pytest.fixture(scope="module")
def lexicon(bank):
    data = build_training_set(read_examples(bank / "intents.csv"))
    return Lexicon.fit(data, ["mortgage", "мир"])


@given(st.lists(st.lists(WORDS | st.text(max_size=5)).map(" ".join).map(normalize), min_size=1))
def test_a_batch_finds_the_rows_of_each_message_alone(lexicon, texts):
    expected = [np.bincount(lexicon.rows(text), minlength=lexicon.size) for text in texts]
    assert np.array_equal(lexicon.counts(texts).toarray(), expected)


def test_unseen_words_have_rows_of_their_own(lexicon):
    assert lexicon.rows("mortgage") != lexicon.rows("qzvxk") == lexicon.rows("мир")
