"""The detector: train it, ask it, save it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from offscope.data.examples import UNLABELLED, Example, Turn
from offscope.data.history import read_history
from offscope.data.text import check_message, normalize
from offscope.decision.calibration import EMPTY_LEVEL, to_score
from offscope.decision.explanation import explain
from offscope.errors import DataError
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE, Settings
from offscope.reading.conversation import Conversations
from offscope.reading.parts import Reader, Readings
from offscope.reading.small_talk import is_small_talk
from offscope.storage.folder import read_model, write_model
from offscope.support.files import PathLike
from offscope.support.threads import available_cores, chunked, in_threads
from offscope.training.model import Model
from offscope.verdict import Explanation, Verdict


class Detector:
    """Says whether a message is in scope for a bot, and which intent it is. Safe from many threads.

    Example:
        >>> detector = Detector.train("intents.csv", logs="traffic.txt")
        >>> detector.check("and savings?", history=["what is my checking balance"]).in_scope
        True

    Attributes:
        threshold: The lowest score that is in scope.
        false_reject_rate: The share of in-scope messages that the threshold was set to reject.
        notes: What training found that the owner should know.
    """

    def __init__(self, model: Model, threads: int | None = None) -> None:
        self._model = model
        self._threads = min(
            threads or available_cores(), getattr(model.method, "most_threads", 1024)
        )
        self._reader = Reader(model.method.score, model.scale, model.dependence)
        self._conversations = Conversations(
            self.read,
            lambda texts: model.method.score(texts).vectors,
            model.dependence,
            model.memory.labels,
            len(model.intents),
        )
        self._threshold_level = model.calibration.threshold_level()
        self.threshold = to_score(self._threshold_level)
        self.false_reject_rate = model.calibration.rate
        self.intents, self.method, self.settings = model.intents, model.method, model.settings
        self.notes = model.notes + model.calibration.notes()

    @classmethod
    def train(
        cls,
        *data: Any,
        logs: Any = None,
        method: str = "kernel",
        encoder: PathLike | None = None,
        false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE,
        seed: int = 0,
        oos_label: str | None = None,
        vectors: PathLike | None = None,
        checkpoints: PathLike | None = None,
    ) -> Self:
        """Learn from in-scope examples. See `Settings` for the options.

        Args:
            data: Paths of tables, plain lines or bot exports; or examples in memory: strings,
                (text, intent) pairs, dicts, or a mapping from each intent to its texts.
            logs: Unlabeled messages, as a path or an iterable.
            oos_label: A label that marks known negatives, besides "oos" and "out_of_scope".
        """
        from offscope.data.logs import read_logs
        from offscope.data.read import read_examples
        from offscope.training.pipeline import train_model

        settings = Settings(
            method,
            str(encoder) if encoder else None,
            false_reject_rate,
            seed,
            Path(vectors) if vectors else None,
            Path(checkpoints) if checkpoints else None,
        )
        examples = read_examples(*data, oos_label=oos_label)
        return cls(train_model(examples, read_logs(logs, seed), settings))

    @classmethod
    def load(cls, path: PathLike, threads: int | None = None) -> Self:
        """Open a saved model. `threads` caps the cores that `check_many` uses."""
        return cls(Model.restore(read_model(Path(path))), threads)

    def save(self, path: PathLike) -> None:
        """Write a self-contained folder. A model that is there stays whole until this one is."""
        write_model(self._model.state(), Path(path))

    @property
    def examples(self) -> list[Example]:
        """What the detector was trained on, negatives included."""
        return self._model.memory.examples

    def check(self, text: str, history: Any = None) -> Verdict:
        """Judge one message. `history` is the earlier turns: strings or OpenAI-style messages."""
        return self._check([text], None if history is None else [history])[0]

    def check_many(
        self, texts: Iterable[str], histories: Iterable[Any] | None = None
    ) -> list[Verdict]:
        """`check` for each text, in order, on every core."""
        if isinstance(texts, str):
            raise DataError("check_many takes a list of messages. For one message, use check.")
        messages = list(texts)
        earlier = None if histories is None else list(histories)
        if earlier is not None and len(earlier) != len(messages):
            raise DataError(f"There are {len(messages)} messages but {len(earlier)} histories.")

        def check_rows(rows: slice) -> list[Verdict]:
            return self._check(messages[rows], earlier[rows] if earlier else None)

        chunks = chunked(messages, self._threads)
        return [v for verdicts in in_threads(check_rows, chunks, self._threads) for v in verdicts]

    def explain(self, text: str, history: Any = None) -> Explanation:
        """`check`, with the ranked intents, the nearest examples and what decided."""
        verdict = self.check(text, history)
        readings = self.read([normalize(text)])
        return explain(self._model, self.threshold, text, verdict, readings)

    def calibrate(
        self,
        *labelled: Any,
        false_reject_rate: float | None = None,
        oos_label: str | None = None,
    ) -> Self:
        """A copy with another threshold; scores stay as they are.

        With `labelled` traffic, the threshold is set on its in-scope messages in place of the
        held-out examples. Each counts once. Training examples, follow-ups, small talk and
        intents that the model lacks are left out: they would drag the threshold down.
        """
        calibration = self._model.calibration
        if labelled:
            from offscope.data.read import read_examples

            new = self._fair_messages(read_examples(*labelled, oos_label=oos_label))
            levels = np.concatenate([self.read(new[rows]).levels for rows in chunked(new, 1)])
            calibration = replace(calibration, levels=levels, strictness=1.0)
        if false_reject_rate is not None:
            calibration = calibration.at_rate(false_reject_rate)
        settings = replace(self.settings, false_reject_rate=calibration.rate)
        model = replace(self._model, calibration=calibration, settings=settings)
        return type(self)(model, self._threads)

    def retrain(self, examples: Sequence[Example]) -> Self:
        """A new detector with this one's method, encoder and settings."""
        from offscope.training.pipeline import train_model

        refit = getattr(self.method, "refit", None)
        return type(self)(train_model(examples, [], self.settings, refit), self._threads)

    def _fair_messages(self, rows: Sequence[Example]) -> list[str]:
        from offscope.data.training_set import follow_ups

        labels = {e.intent for e in rows if e.intent is not None}
        if self.intents != [UNLABELLED]:
            labels &= {UNLABELLED, *self.intents}
        marked = zip(rows, follow_ups(rows), strict=True)
        texts = {normalize(e.text) for e, follows in marked if e.intent in labels and not follows}
        new = texts - {""} - self._model.memory.labels.keys()
        if fair := sorted(text for text in new if not is_small_talk(text)):
            return fair
        raise DataError(
            "Calibrating takes messages of the model's intents that it was not trained on."
        )

    def _check(self, raw: Sequence[str], histories: Sequence[Any] | None) -> list[Verdict]:
        for text in raw:
            check_message(text)
        texts = list(map(normalize, raw))
        if histories is None:
            levels, best, *_ = self.read(texts)
        else:
            turns = [
                (*read_history(history), Turn("user", text))
                for history, text in zip(histories, raw, strict=True)
            ]
            outcomes = self._conversations.judge(turns)
            levels, best = [o.level for o in outcomes], [o.intent for o in outcomes]
        threshold, intents = self._threshold_level, self.intents
        return [
            Verdict(level >= threshold, intents[intent], to_score(level), is_small_talk(text))
            for text, level, intent in zip(texts, levels, best, strict=True)
        ]

    def read(self, texts: Sequence[str]) -> Readings:
        """Judge normalised texts alone. The owner's own examples get the label they were given."""
        readings = self._reader.read(texts)
        labels, levels = self._model.memory.labels, readings.levels
        for row, text in enumerate(texts):
            if not text:
                levels[row] = EMPTY_LEVEL
            elif text in labels:
                label, margin = labels[text], levels[row] - self._threshold_level
                if label is not None:
                    readings.best[row] = label
                if (label is None) == (margin >= 0):
                    levels[row] = self._threshold_level + _just_across(margin)
        return readings


def _just_across(margin: float) -> float:
    """A small margin of the opposite sign. A larger one stays larger, so no ties arise."""
    return 0.1 * math.atan(-1 / (margin or 1e-9))
