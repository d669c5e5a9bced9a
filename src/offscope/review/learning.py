"""From the traffic and the answers to a model, and to how it would judge new lines like these."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offscope.data.text import clip
from offscope.methods.protocol import Unseen
from offscope.reading.levels import Readings
from offscope.reading.reader import Reader
from offscope.review.answers import Answer
from offscope.review.lines import Lines
from offscope.support.arrays import Floats
from offscope.support.threads import in_chunks
from offscope.training.edits import Edits
from offscope.training.logs import FEWEST_LINES, requests_among
from offscope.training.model import Model
from offscope.training.rows import build_training_set
from offscope.training.teaching import change_of, refitted

SOURCE = "review"  # of an answer's example


class Learned(NamedTuple):
    """`levels` are those of the sample's lines as new messages, and NaN where that is not known."""

    model: Model
    levels: Floats


class Learning:
    """Always starts from the `original` model, so an answer that is undone leaves no trace."""

    def __init__(self, original: Model, lines: Lines) -> None:
        self._original, self._lines = original, lines
        self._vectors: dict[str, Floats] = {}
        self._requests: list[str] = []
        if original.method.abilities.logs == "requests":
            texts = [message.text for message in lines.everything.values()]
            cleaner, seed = original.familiarity.cleaner, original.settings.seed
            data = build_training_set(
                original.examples.all, texts, seed, cleaner, False, original.documents
            )
            self._requests = requests_among(data)

    def remembering(self, model: Model) -> Model:
        """`model`, which encodes no text that this has met."""
        return replace(model, method=model.method.remembering(self._vectors))

    def learn(self, answers: Sequence[Answer]) -> Learned:
        original, lines = self._original, self._lines
        clean = original.familiarity.cleaner.clean
        asked = (lines.everything[a.question] for a in answers if a.question in lines.everything)
        answered = {clip(clean(message.text)) for message in asked}
        logs = [line for line in self._requests if line not in answered]
        logs = logs if len(logs) >= FEWEST_LINES else []
        if not (answers or logs):
            return Learned(original, self._levels(original, {}, []))
        change = change_of(original, Edits([answer.example(SOURCE) for answer in answers]))
        change = replace(change, data=replace(change.data, logs=logs))
        self._vectors |= change.kept_vectors()
        model, unseen = refitted(change, self._vectors)
        if logs:
            note = f"A review learned from {len(logs):,} distinct requests of the traffic."
            model = replace(model, log_notes=[*model.log_notes, note])
        return Learned(model, self._levels(model, {a.question: a.text for a in answers}, unseen))

    def _levels(self, model: Model, taught: dict[str, str], unseen: Sequence[Unseen]) -> Floats:
        lines, clean = self._lines, model.familiarity.cleaner.clean
        typed = [taught.get(key, text) for key, text in zip(lines.ids, lines.texts, strict=True)]
        texts = list(map(clean, typed))
        held_out = model.decider.calibration.held_out
        known = {
            clean(model.examples.text_at(row)): level
            for row, level in zip(held_out.rows.tolist(), held_out.levels.tolist(), strict=True)
            if row >= 0
        }
        levels = np.array([known.get(text, np.nan) for text in texts])
        as_logged = self._original.familiarity.cleaner.clean
        rows = {clip(as_logged(text)): row for row, text in enumerate(typed)}
        rows |= {clip(text): row for row, text in enumerate(texts)}
        for left_out, score in unseen:
            own = [rows[text] for text in left_out if text in rows]
            scoring = model.decider.scale.applied_to(model.method, score)
            levels[own] = _read(Reader(scoring, model.familiarity, {}), [typed[r] for r in own])
        # The model has not learned these by heart, so it reads them about as it would new ones.
        overrides = model.decider.overrides
        rest = [row for row in np.flatnonzero(np.isnan(levels)) if texts[row] not in overrides]
        levels[rest] = _read(self.remembering(model).reader, [typed[row] for row in rest])
        return levels


def _read(reader: Reader, texts: list[str]) -> list[float]:
    chunks: list[Readings] = in_chunks(reader.read, texts, "Reading the traffic")
    return [level for chunk in chunks for level in chunk.levels]
