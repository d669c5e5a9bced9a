"""Cut messages into clauses, and say what role each has.

A small two-way GRU reads each sentence, and needs no encoder. `fitting/tagger.py` trains it.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import chain
from typing import NamedTuple

import numpy as np

from offscope.data.samples import sample_phrases
from offscope.data.text import MAX_PART_LENGTH, fold, normalize
from offscope.encoders.onnx_graph import open_session
from offscope.reading.roles import JOINS, STARTS
from offscope.reading.tokens import TOKEN, Vocabulary
from offscope.support.arrays import Floats

FITTED: Traversable = files(__package__).joinpath("fitted")
FULL_STOP = 6.0  # as the logit of a cut: surer than the tagger ever is

_SENTENCE_END = re.compile(  # but not after "p.m."
    r"[.!?;。؟।](?:(?<!\.[a-z]\.)[\"')\]]* |(?<=[。!?])(?=[^\W\d]|[^\x00-\x7f]))"
)
_COMPOUND = re.compile(r"[a-z\d]\w{0,40}(?:[-'./@_]\w{1,40})+")
_COMMA = re.compile("[,、،] ?")
_LEAST_CUT = -1.0  # a logit. A doubtful cut costs little, since its two sides can be joined again
_BATCH_TOKENS = 2048


class Clause(NamedTuple):
    """`text` is `message[start:end]`, normalised.

    Attributes:
        logits: The tagger's columns (see `roles`), averaged over the tokens.
        cut: The logit of the cut before it.
        joined: Whether a word such as "also" leads into it.
        number: Its place among the clauses of its message.
        lead_in: How many characters of its sentence stand before it, if they are only a joint.
    """

    text: str
    start: int
    end: int
    logits: Floats
    cut: float
    joined: bool
    number: int = 0
    lead_in: int = 0


class Tagger:
    def __init__(self, folder: Traversable) -> None:
        self._session = open_session(folder.joinpath("tagger.onnx").read_bytes())
        self._vocabulary = Vocabulary(
            folder.joinpath("tagger.tokens").read_text("utf-8").split("\n")
        )

    def tag(self, texts: Sequence[str]) -> tuple[Floats, dict[int, list[Clause]]]:
        """The logits of each normalised text as a whole; and by row, the clauses of any cut."""
        spans = {
            row: _sentences(text)
            for row, text in enumerate(texts)
            if _SENTENCE_END.search(text) or _without_joint(text) != text
        }
        extra = [
            _without_joint(texts[row][start:end])
            for row, found in spans.items()
            for start, end in found
        ]
        plain = ["" if row in spans else text for row, text in enumerate(texts)] if spans else texts
        means, doubtful = self._read([*plain, *extra])
        clauses = {
            row: _split(texts[row], 0, logits)
            for row, logits in doubtful.items()
            if row < len(texts)
        }
        place = len(texts)
        for row, found in spans.items():
            clauses[row] = []
            for start, end in found:
                sentence, own = extra[place - len(texts)], []
                lead_in = end - start - len(sentence)
                if place in doubtful:
                    own = _split(sentence, start + lead_in, doubtful[place])
                elif text := normalize(sentence):
                    own = [Clause(text, start + lead_in, end, means[place], FULL_STOP, False)]
                if own and lead_in:
                    own[0] = own[0]._replace(joined=True, lead_in=own[0].start - start)
                clauses[row] += own
                place += 1
            means[row] = means[place - len(found) : place].mean(axis=0)
        return means[: len(texts)], {
            row: [c._replace(number=n) for n, c in enumerate(found)]
            or [whole_of(texts[row], means[row])]
            for row, found in clauses.items()
        }

    def _read(self, sentences: Sequence[str]) -> tuple[Floats, dict[int, Floats]]:
        """Each sentence's mean logits; and by row, each token's where it may need cutting."""
        sequences = [self._vocabulary.ids(sentence) or [0] for sentence in sentences]
        lengths = np.array([*map(len, sequences)], np.int32)
        if len(sequences) == 1:  # sorting and padding would take as long as the network
            feed = {"ids": np.array(sequences, np.int32).T, "lengths": lengths}
            logits = self._session.run(None, feed)[0][:, 0]
            may_cut = max(logits[1:, STARTS].tolist(), default=_LEAST_CUT) > _LEAST_CUT
            mean = np.add.reduce(logits, keepdims=True) / len(logits)
            return mean, {0: logits} if may_cut or len(sentences[0]) > MAX_PART_LENGTH else {}
        order, done = np.argsort(-lengths, kind="stable"), 0
        means, doubtful = np.empty((len(sentences), JOINS + 1), np.float32), {}
        while done < len(order):
            rows = order[done : done + 1 + _BATCH_TOKENS // lengths[order[done]]]
            done += len(rows)
            real = np.arange(lengths[rows[0]]) < lengths[rows, None]
            ids = np.zeros(real.shape, np.int32)
            ids[real] = [*chain.from_iterable(sequences[row] for row in rows)]
            logits = self._session.run(None, {"ids": ids.T, "lengths": lengths[rows]})[0]
            means[rows] = np.einsum("tbc,bt->bc", logits, real / lengths[rows, None])
            may_cut = ((logits[1:, :, STARTS] > _LEAST_CUT) & real.T[1:]).any(axis=0)
            for column, row in enumerate(rows.tolist()):
                if may_cut[column] or len(sentences[row]) > MAX_PART_LENGTH:
                    doubtful[row] = logits[: lengths[row], column]
        return means, doubtful


@cache
def shipped_tagger() -> Tagger:
    return Tagger(FITTED)


def whole_of(text: str, logits: Floats) -> Clause:
    return Clause(text, 0, len(text), logits, FULL_STOP, False)


def last_sentence(text: str) -> str:
    return normalize(text[_sentences(text)[-1][0] :])


def _sentences(text: str) -> list[tuple[int, int]]:
    stops = [stop.span() for stop in _SENTENCE_END.finditer(text)]
    starts, ends = [0, *(end for _, end in stops)], [*(start for start, _ in stops), len(text)]
    return list(zip(starts, ends, strict=True))


def _without_joint(sentence: str) -> str:
    """Less an "also," at its start. In other scripts than English's, the tagger often misses it."""
    if sentence.isascii():
        return sentence
    first, *rest = _COMMA.split(sentence, maxsplit=1)
    return rest[0] if rest and rest[0] and fold(first) in _joints() else sentence


@cache
def _joints() -> frozenset[str]:
    return frozenset(map(fold, sample_phrases("joints")))


def _split(sentence: str, offset: int, logits: Floats) -> list[Clause]:
    """The clauses between the cuts, less the joints. None is longer than a method reads."""
    tokens = [token.span() for token in TOKEN.finditer(sentence)]
    cuts, joins = logits[:, STARTS].tolist(), (logits[:, JOINS] > 0).tolist()
    edges = [0]
    inside_words = {
        at for word in _COMPOUND.finditer(sentence) for at in range(word.start() + 1, word.end())
    }
    for number, (start, end) in enumerate(tokens[1:], 1):
        if (cuts[number] > _LEAST_CUT and start not in inside_words) or end - tokens[edges[-1]][
            0
        ] > MAX_PART_LENGTH:
            edges.append(number)
    clauses: list[Clause] = []
    cut, joined = FULL_STOP, False
    for first, stop in zip(edges, [*edges[1:], len(tokens)], strict=True):
        cut = max(cut, min(cuts[first], FULL_STOP - 1))
        lead = first
        if (
            len(edges) > 1
            and sentence[tokens[first][0] : tokens[stop - 1][1]].strip(" ,") in _joints()
        ):
            lead = stop  # it was cut off on both sides, and so is no clause
        while lead < stop and joins[lead] and (first or clauses or len(edges) > 1):
            lead += 1
        joined = joined or any(sentence[start].isalpha() for start, _ in tokens[first:lead])
        if lead < stop:
            start, end = tokens[lead][0], tokens[stop - 1][1]
            if text := normalize(sentence[start:end]):
                mean = logits[lead:stop].mean(axis=0)
                clauses.append(
                    Clause(
                        text,
                        offset + start,
                        offset + end,
                        mean,
                        cut,
                        joined,
                        lead_in=0 if clauses else start,
                    )
                )
                cut, joined = -FULL_STOP, False
    return clauses
