import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import OffscopeError
from offscope.data.read import read_examples
from offscope.data.text import normalize
from offscope.encoders.checkpoint import ENGLISH, MULTILINGUAL, read_checkpoint
from offscope.encoders.int8_rows import Int8Rows
from offscope.encoders.language import is_english
from offscope.encoders.sentence import SentenceEncoder
from offscope.encoders.words import WordFeatures
from offscope.support.arrays import unit_rows
from offscope.support.clustering import split_by_size

TEXTS = [
    "where is my card",
    "ok",
    "¿cuál es mi saldo?",
    "残高を教えて",
    "pay the gas bill, " * 15 + "ok",
]


@pytest.mark.parametrize("name", [ENGLISH, MULTILINGUAL])
def test_vectors_match_sentence_transformers(name):
    from sentence_transformers import SentenceTransformer

    reference = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": "float32"})
    expected = reference.encode(TEXTS, normalize_embeddings=True)
    checkpoint = read_checkpoint(name)
    assert SentenceEncoder.exact(checkpoint).encode(TEXTS) == pytest.approx(expected, abs=1e-4)
    rounded = SentenceEncoder.quantized(checkpoint)
    cosines = (rounded.encode(TEXTS) * expected).sum(axis=1)
    assert cosines.mean() > 0.99
    assert cosines.min() > 0.97  # one-word messages lose the most


@given(st.lists(st.text(max_size=80).map(normalize), max_size=12))
def test_a_vector_does_not_depend_on_its_batch(detector, neighbours):
    encode = detector.method.encoder.encode
    assert np.array_equal(encode([TEXTS[0], *neighbours])[0], encode(TEXTS[:1])[0])


@pytest.mark.parametrize("count", [1, 40])
def test_int8_products_are_near_the_exact_ones_even_at_the_extremes(count):
    rows = np.random.default_rng(0).standard_normal((300, 384), np.float32)
    rows[0] = 1  # every pair of products is as large as can be
    rows = unit_rows(rows)
    assert Int8Rows.of(rows).products(rows[:count]) == pytest.approx(
        rows[:count] @ rows.T, abs=5e-3
    )


def test_a_folder_without_weights_names_what_it_needs(tmp_path):
    with pytest.raises(OffscopeError, match=r"model\.safetensors"):
        read_checkpoint(str(tmp_path))


@pytest.mark.parametrize(
    "texts",
    [
        ["wie hoch ist mein kontostand", "ich habe meine karte verloren", "geld überweisen"],
        ["quel est mon solde", "j'ai perdu ma carte", "je veux faire un virement"],
        ["wat is mijn saldo", "ik ben mijn pas kwijt", "geld overmaken"],
        ["какой у меня баланс", "я потерял карту"],
    ],
)
def test_the_language_is_told_from_the_examples(bank, texts):
    english = [normalize(example.text) for example in read_examples(bank / "intents.csv")]
    assert is_english(english + texts[:1])
    assert not is_english(english + texts * 3)
    assert not is_english(texts)
    assert not is_english(english[: len(texts)] + texts)


def test_unseen_words_lower_similarity():
    words = WordFeatures.fit(["pay my bill"], limit=100, weight=1)
    rows, _ = words.encode(["pay my bill", "pay my bill in dinosaur bones"])
    same, longer = (rows @ rows[[0]].T).toarray()[:, 0]
    assert longer < 0.7 * same


@given(st.integers(5, 200), st.integers(1, 4))
def test_groups_cover_every_row_once_within_their_size(count, distinct):
    vectors = np.random.default_rng(count).random((distinct, 8), np.float32)[
        np.arange(count) % distinct
    ]
    groups = split_by_size(vectors, 9, seed=0)
    assert sorted(np.concatenate(groups)) == list(range(count))
    assert all(5 <= len(group) <= 9 for group in groups)


def test_foreign_names_in_english_requests_leave_a_bot_english():
    english = ["book a table for two", "will it rain on sunday"] * 20
    names = ["flights to buenos aires", "play mi vida loca", "hotels la paz", "weather el paso"]
    assert is_english(english + names)
