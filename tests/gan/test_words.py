import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope.data.text import normalize
from offscope.errors import DataError
from offscope.methods.gan import vectors
from offscope.methods.gan.vectors import read_vec
from offscope.methods.gan.words import Privacy, join_words, to_words


@pytest.mark.parametrize(
    ("text", "count"),
    [("what's due at 8:15, please", 6), ("cuánto debo aún", 3), ("カードの残高を見たい", 8)],
)
def test_words_join_back_into_their_message(text, count):
    assert len(to_words(text)) == count
    assert join_words(to_words(text)) == text


@given(st.text())
def test_splitting_loses_nothing_but_spaces(text):
    assert "".join(to_words(normalize(text))) == "".join(normalize(text).split())


@pytest.mark.parametrize(
    ("message", "allowed"),
    [
        ("pay the weather", True),  # five log lines share "weather"
        ("pay the dentist", False),  # only four share "dentist"
        ("pay my bill", False),  # a log line, though every word is public
        ("the pay my bill", True),
        ("pay the bill my weather bill", False),  # holds a log line of four words
        ("田山", False),  # a name made of two public characters
        ("山田", True),
    ],
)
def test_privacy_keeps_out_log_lines_and_their_rare_words(message, allowed):
    examples = ["pay the bill", "my bill", "山田"]
    logs = ["pay my bill", "the bill my weather", "田山です", *["dentist 1"] * 9]
    logs += [f"weather dentist {n}" for n in range(3)] + ["weather now"]
    privacy = Privacy(map(to_words, examples), map(to_words, logs))
    assert privacy.allows(to_words(message)) == allowed


def test_unseen_words_keep_their_pretrained_vector(pretrained):
    assert "kitten" not in pretrained.vectors.words
    kitten, cat, bill = pretrained.vectors(["kitten", "cat", "bill"])
    assert kitten @ cat > kitten @ bill + 0.2


def test_a_vec_file_gives_its_common_words_and_the_examples_rare_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "_COMMON_WORDS", 3)
    path = tmp_path / "words.vec"
    path.write_bytes("6 2\n, 0 1 \nThe 1 2 \nthe 9 9 \né 3 4 \r\nrare 5 6 \npin 7 8".encode())
    words, table = read_vec(path, {"pin"})
    assert words == [",", "the", "é", "pin"]
    np.testing.assert_array_equal(table, [[0, 1], [1, 2], [3, 4], [7, 8]])


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "line 1"),
        (b"\xba\x16O/\x0c\x00\x00\x00", "line 1"),
        (b"pin 0.1 0.2\n", "line 1"),
        (b"2 2\npin 1 2\ncard 1\n", "line 3"),
        (b"1 2\npin nan 2\n", "line 2"),
        (b"1 0\npin \n", "line 1"),
        (b"1 2\ntarjeta 1 2\n", "no word of the examples"),
    ],
)
def test_a_bad_vec_file_is_refused_with_the_cause(tmp_path, content, complaint):
    path = tmp_path / "words.vec"
    path.write_bytes(content)
    with pytest.raises(DataError, match=complaint):
        read_vec(path, {"pin"})
