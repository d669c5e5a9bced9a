"""The detector: train it, ask it, save it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

from offscope.data.documents.records import Passage
from offscope.data.examples import Example, Labels
from offscope.data.history import recent_turns
from offscope.data.objects import message_columns
from offscope.data.text import check_message
from offscope.decision.decisions import Decisions
from offscope.decision.explanation import explain
from offscope.decision.narrowing import Applying, mask_of, masks_of
from offscope.errors import DataError
from offscope.methods import method_named
from offscope.methods.protocol import Method
from offscope.methods.settings import DEFAULT_FALSE_REJECT_RATE, DEFAULT_METHOD, Settings
from offscope.reading.levels import Readings
from offscope.storage.identity import model_id
from offscope.storage.models import load_model, save_model
from offscope.support.files import PathLike
from offscope.support.state import State
from offscope.support.threads import available_cores, chunked, in_threads
from offscope.training.model import Model
from offscope.verdict import Explanation, Verdict

T = TypeVar("T")


class Detector:
    """Says whether a message is in scope for a bot, and which intent it is. Safe from many threads.

    Example:
        >>> detector = Detector.train("intents.csv", logs="traffic.txt")
        >>> detector.check("and savings?", history=["what is my checking balance"]).in_scope
        True
    """

    def __init__(self, model: Model, threads: int | None = None) -> None:
        self.model = model
        self._threads = 1 if model.method.abilities.instant else threads or available_cores()

    @classmethod
    def train(
        cls,
        *data: Any,
        docs: Any = None,
        logs: Any = None,
        method: str = DEFAULT_METHOD,
        encoder: PathLike | None = None,
        false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE,
        seed: int = 0,
        oos_label: Labels = None,
        skip_intents: Labels = None,
        sub_intents: bool = False,
        vectors: PathLike | None = None,
        checkpoints: PathLike | None = None,
    ) -> Self:
        """Learn from in-scope examples, documents or both. See `Settings` for the options.

        Args:
            data: Paths of tables, plain lines or bot exports; or examples in memory: strings,
                (text, intent) pairs, dicts, a table, a mapping from each intent to its texts,
                or texts and then their labels.
            docs: Paths of documents, an FAQ, a system prompt or tools; or, in memory, tool
                definitions and {"system": prompt}. With them, `data` may be only negatives.
            logs: Unlabeled messages, as a path, a table or an iterable.
            oos_label: One label or several that mark negatives, besides "oos" and "out_of_scope".
            skip_intents: Intents to leave out.
            sub_intents: Keep Rasa's faq/hours and faq/fees apart.
        """
        from offscope.data.documents import read_documents
        from offscope.data.logs import read_logs
        from offscope.data.read import read_for_training
        from offscope.training.pipeline import train_model

        settings = Settings(
            method,
            str(encoder) if encoder else None,
            false_reject_rate,
            seed,
            Path(vectors) if vectors else None,
            Path(checkpoints) if checkpoints else None,
        )
        log_notes: list[str] = []
        documented = docs is not None
        method_named(method, "documents" * documented)  # refuses before anything is read
        examples, notes = read_for_training(data, oos_label, skip_intents, sub_intents, documented)
        documents = read_documents(docs, log_notes) if documented else None
        model = train_model(examples, read_logs(logs, seed, log_notes), settings, documents)
        return cls(replace(model, notes=notes + model.notes, log_notes=log_notes + model.log_notes))

    @classmethod
    def load(cls, path: PathLike, threads: int | None = None) -> Self:
        """Open a saved model. `threads` caps the cores that `check_many` uses."""
        return cls(load_model(Path(path)), threads)

    def save(self, path: PathLike) -> None:
        """Write a self-contained folder. A model that is there stays whole until this one is."""
        save_model(self.model, Path(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), self.model.state(), self._threads)

    @cached_property
    def id(self) -> str:
        """Twelve hex digits that change whenever verdicts can, so also with offscope's release.

        Saving and loading keeps them.
        """
        return model_id(self.model.state())

    @property
    def threshold(self) -> float:
        """The lowest score that is in scope."""
        return self.model.decider.threshold

    @threshold.setter
    def threshold(self, value: float) -> NoReturn:
        raise AttributeError(_use_calibrate("threshold"))

    @property
    def false_reject_rate(self) -> float:
        """The share of in-scope messages that the threshold was set to reject."""
        return self.model.decider.calibration.rate

    @false_reject_rate.setter
    def false_reject_rate(self, value: float) -> NoReturn:
        raise AttributeError(_use_calibrate("false_reject_rate"))

    @property
    def intent_rates(self) -> dict[str, float]:
        """The intents that `calibrate` gave a false-reject rate of their own."""
        return self.model.decider.intent_rates

    @property
    def even(self) -> bool:
        """Whether `calibrate` holds each intent to the rate, and not only all together."""
        return self.model.decider.calibration.even

    @property
    def intents(self) -> list[str]:
        return list(self.model.decider.intents)

    @property
    def notes(self) -> list[str]:
        """What training found that the owner should know."""
        return self.model.notes + self.model.log_notes + self.model.decider.notes()

    @property
    def examples(self) -> list[Example]:
        """What the detector was trained on, negatives included."""
        return list(self.model.examples.all)

    @property
    def passages(self) -> list[Passage]:
        """What the detector read in its documents."""
        return list(self.model.documents.passages) if self.model.documents else []

    @property
    def method(self) -> Method:
        return self.model.method

    @property
    def settings(self) -> Settings:
        return self.model.settings

    def check(self, text: str, history: Any = None, *, intents: Labels = None) -> Verdict:
        """Judge one message.

        Args:
            history: The earlier turns: strings or OpenAI-style messages.
            intents: The only intents that apply now. A message of another is rejected.
        """
        applying = None if intents is None else self._applying(intents)
        return self.model.decider.verdicts(self._read_one(text, history), applying)[0]

    async def acheck(self, text: str, history: Any = None, *, intents: Labels = None) -> Verdict:
        """`check` on a worker thread, so that the event loop goes on meanwhile."""
        import asyncio

        return await asyncio.to_thread(self.check, text, history, intents=intents)

    def check_many(
        self,
        texts: Iterable[str],
        histories: Iterable[Any] | None = None,
        *,
        intents: Labels | Iterable[Iterable[str] | None] = None,
    ) -> list[Verdict]:
        """`check` for each text, in order, on every core.

        Of a data frame or another table, the columns `text` and `history` are read. `intents` is
        one list of names for all the texts, or a list or None for each.
        """
        chunks = self._in_chunks(self.model.decider.verdicts, texts, histories, intents)
        return [verdict for verdicts in chunks for verdict in verdicts]

    def decisions(
        self, texts: Iterable[str], histories: Iterable[Any] | None = None
    ) -> Iterator[Decisions]:
        """What `check_many` finds, as arrays for one stretch of the texts after another."""
        return self._in_chunks(self.model.decider.decide, texts, histories, None)

    def _in_chunks(
        self,
        decide: Callable[[Readings, Applying | None], T],
        texts: Any,
        histories: Any,
        intents: Any,
    ) -> Iterator[T]:
        messages, earlier = message_columns(texts)
        if histories is not None:
            earlier = list(histories)
        if earlier is not None and len(earlier) != len(messages):
            raise DataError(f"There are {len(messages)} messages but {len(earlier)} histories.")
        applying = masks_of(intents, self.model.decider.numbers, len(messages))

        def check_rows(rows: slice) -> T:
            readings = self._read(messages[rows], earlier[rows] if earlier else None)
            return decide(readings, applying and applying[rows])

        return in_threads(check_rows, chunked(messages, self._threads), self._threads)

    def explain(self, text: str, history: Any = None, *, intents: Labels = None) -> Explanation:
        """`check`, with the ranked intents, the nearest examples and what decided."""
        applying = None if intents is None else self._applying(intents)
        reading = self._read_one(text, history)
        model = self.model
        kept = model.examples, model.passages
        return explain(text, reading, model.decider, *kept, model.familiarity.forms, applying)

    def calibrate(
        self,
        *labelled: Any,
        false_reject_rate: float | None = None,
        intent_rates: Mapping[str, float | None] | None = None,
        even: bool | None = None,
        oos_label: Labels = None,
        skip_intents: Labels = None,
        sub_intents: bool = False,
    ) -> Self:
        """A copy with another threshold. What is not given stays as it is.

        With `labelled` traffic, the threshold is set on its in-scope messages in place of the
        held-out examples. Each counts once, and one that the model was trained on counts as it
        scored when held out. Follow-ups, small talk and intents that the model lacks are left out.

        Args:
            intent_rates: A false-reject rate for single intents; None takes one away again.
            even: Hold each of the other intents to the rate, and not only all together. Both
                move the intents' scores, and leave one threshold for all.
        """
        from offscope.data.read import read_examples
        from offscope.training.intent_rates import with_intent_rates
        from offscope.training.teaching import calibrate_model, with_known_intents

        rows, notes = None, list(self.model.notes)
        if labelled:
            rows = read_examples(
                *labelled,
                oos_label=oos_label,
                skip_intents=skip_intents,
                sub_intents=sub_intents,
                notes=notes,
            )
            rows = with_known_intents(rows, self.intents, notes)
        elif oos_label or skip_intents:
            raise DataError(
                "--oos-label and --skip-intent name labels of a LABELLED file. Give one."
            )
        model = calibrate_model(self.model, rows, false_reject_rate)
        if intent_rates is not None or even is not None:
            model = with_intent_rates(model, intent_rates, even)
        return type(self)(replace(model, notes=notes), self._threads)

    def teach(
        self,
        *data: Any,
        remove: Labels = None,
        remove_intents: Labels = None,
        rename: Mapping[str, str] | None = None,
        oos_label: Labels = None,
        skip_intents: Labels = None,
        sub_intents: bool = False,
    ) -> Self:
        """A copy that has learned a fix, and keeps what logs and calibration taught.

        Args:
            data: Labelled messages, as `train` takes them. A text that the model has is relabelled.
            remove: Texts of examples or negatives to forget.
            remove_intents: Intents to forget, with their examples.
            rename: New names by old ones. An intent's name merges the two; "oos" makes negatives.
        """
        from offscope.data.names import slip_notes
        from offscope.training.edits import read_edits
        from offscope.training.teaching import teach_model

        reading = oos_label, skip_intents, sub_intents
        edits, notes = read_edits(data, remove, remove_intents, rename, *reading)
        model = teach_model(self.model, edits)
        new = sorted({*model.decider.intents} - {*self.intents, *edits.renamed.values()})
        notes += slip_notes(new, self.intents)
        return type(self)(replace(model, notes=notes + model.notes), self._threads)

    def retrain(self, examples: Any) -> Self:
        """A copy that has `examples` for its own, and keeps what logs and calibration taught.

        They are `Example`s, or a source that `train` takes. Its documents stay.
        """
        from offscope.data.read import read_for_training
        from offscope.training.teaching import retrain_model

        if not (isinstance(examples, Sequence) and all(isinstance(e, Example) for e in examples)):
            examples, _ = read_for_training(
                [examples], None, None, False, bool(self.model.passages)
            )
        return type(self)(retrain_model(self.model, examples), self._threads)

    def _applying(self, intents: Labels) -> Applying:
        return [mask_of(intents, self.model.decider.numbers)]

    def _read_one(self, text: str, history: Any) -> Readings:
        return self._read([text], None if history is None else [history])

    def _read(self, texts: Sequence[str], histories: Sequence[Any] | None) -> Readings:
        for text in texts:
            check_message(text)
        turns = None if histories is None else list(map(recent_turns, histories))
        return self.model.reader.read(texts, turns)


def _unpickle(kind: type[Detector], state: State, threads: int) -> Detector:
    return kind(Model.restore(state), threads)


def _use_calibrate(name: str) -> str:
    return (
        f"A detector's {name} cannot be set. `detector.calibrate(false_reject_rate=0.02)` "
        "gives a copy with another."
    )
