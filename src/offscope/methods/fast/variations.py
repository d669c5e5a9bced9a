"""Made-up messages for the teacher to score: near the examples, between them, and far away."""

import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.text import join_words, normalize, split_words
from offscope.data.training_set import TrainingSet
from offscope.support.arrays import Floats, Ints, unit_rows

_FEWEST, _MOST = 12_000, 200_000
_SYNONYMS = 11
_SYNONYM_SOURCES = 15_000
_LETTERS = "bcdfghjklmnpqrstvwxz"


def variations(
    data: TrainingSet, words: Sequence[str], word_vectors: Floats, seed: int
) -> tuple[list[str], Ints]:
    """The messages, and for each the two examples that it was made from (-1 for none)."""
    chance = random.Random(seed)
    examples = [split_words(text) or ["?"] for text in data.texts]
    requests = [
        split_words(text) for text in sample_phrases("general", "service") if text.isascii()
    ]
    synonyms = _synonyms({word for found in examples for word in found}, words, word_vectors)
    same_intent = defaultdict(list)
    for row, label in enumerate(data.labels.tolist()):
        same_intent[label].append(row)

    def any_word() -> str:
        if chance.random() < 0.05:
            return "".join(chance.choices(_LETTERS, k=6))
        return words[int(len(words) * chance.random() ** 2.5)]

    def chosen(word: str, share: float) -> bool:
        return (len(word) > 3 or not word.isascii()) and chance.random() < share

    texts, sources = [], []
    for number in range(min(max(3 * len(examples), _FEWEST), _MOST)):
        first = second = chance.randrange(len(examples))
        made = examples[first]
        match number % 6:
            case 0:
                made = [word for word in made if chance.random() > 0.3]
            case 1:
                made = [chance.choice(synonyms.get(w, [w])) if chosen(w, 0.4) else w for w in made]
            case 2:
                made = [any_word() if chosen(word, 0.5) else word for word in made]
            case 3 | 4:
                pool = same_intent[data.labels[first]] if number % 6 == 3 else range(len(examples))
                second = chance.choice(pool)
                ending = examples[second][chance.randrange(len(examples[second])) :]
                made = made[: chance.randint(0, len(made))] + ending
            case _:
                first = second = -1
                made = [any_word() if chosen(w, 0.5) else w for w in chance.choice(requests)]
                if chance.random() < 0.2:
                    made = [any_word() for _ in range(chance.randint(1, 4))]
        texts.append(normalize(join_words(made)))
        sources.append((first, second))
    return texts, np.array(sources)


def _synonyms(own: set[str], words: Sequence[str], vectors: Floats) -> dict[str, list[str]]:
    centred = unit_rows(vectors - vectors.mean(axis=0))
    rows = [row for row, word in enumerate(words) if word in own]
    found: dict[str, list[str]] = {}
    for start in range(0, len(rows), 1000):
        block = rows[start : start + 1000]
        distances = -centred[block] @ centred[:_SYNONYM_SOURCES].T
        nearest = np.sort(np.argpartition(distances, _SYNONYMS, axis=1)[:, :_SYNONYMS])
        found.update(
            (words[row], [words[other] for other in others])
            for row, others in zip(block, nearest.tolist(), strict=True)
        )
    return found
