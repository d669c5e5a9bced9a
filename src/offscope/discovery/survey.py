"""Distinct messages of traffic, as one model reads them. `discover` and `review` start here."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, compress

import numpy as np

from offscope.data.examples import Turn
from offscope.data.notes import Notes
from offscope.data.text import clip, normalize
from offscope.discovery.traffic import Message
from offscope.encoders.language import default_encoder
from offscope.encoders.sentence import RememberingEncoder, SentenceEncoder
from offscope.errors import DataError, ModelError
from offscope.reading.roles import ROLE_COLUMNS, Role
from offscope.reading.tagger import shipped_tagger
from offscope.support.arrays import Bools, Floats, softmax
from offscope.support.threads import in_chunks
from offscope.training.model import Model


class Survey:
    """Attributes:
    texts: The messages, normalised.
    levels, gaps: As in `Readings`.
    vectors: They tell subjects apart, also those that the bot lacks.
    labelled: For each row that the model was trained on, whether it is in scope.
    """

    def __init__(self, model: Model, messages: list[Message], notes: Notes) -> None:
        if not messages:
            raise DataError(
                " ".join(["The logs hold no messages besides small talk.", *notes.left_out()])
            )
        self._model, self.messages, self.intents = model, messages, model.decider.intents
        self.texts = [normalize(message.text) for message in messages]
        self.counts = np.array([message.count for message in messages])
        chunks = in_chunks(model.reader.read, [m.text for m in messages], "Reading the logs")
        self.verdicts = [verdict for chunk in chunks for verdict in model.decider.verdicts(chunk)]
        self.levels = np.concatenate([chunk.levels for chunk in chunks])
        self.gaps = np.vstack([chunk.gaps for chunk in chunks])
        overrides, cleaned = model.decider.overrides, chain(*(chunk.texts for chunk in chunks))
        self.labelled = {
            row: overrides[text] is not None
            for row, text in enumerate(cleaned)
            if text in overrides
        }
        self._borrowed = self._borrow_encoder(notes)
        self.vectors = (
            self._borrowed.encode_all([clip(text) for text in self.texts])
            if self._borrowed
            else np.vstack([chunk.vectors for chunk in chunks])
        )

    def examples(self, most: int) -> tuple[list[str], list[str], Floats]:
        """The texts, intents and vectors of an even spread of the model's in-scope examples."""
        kept = self._model.examples
        named = [(row, *pair) for row, pair in enumerate(kept.quoted) if pair[1] is not None]
        named = named[:: 1 + len(named) // (most + 1)]
        texts = [clip(normalize(text)) for _, text, _ in named]
        vectors = self.vectors[:0]
        if named:
            rows = [row for row, _, _ in named]
            vectors = self._borrowed.encode_all(texts) if self._borrowed else kept.vectors()[rows]
        return texts, [str(intent) for _, _, intent in named], vectors

    @cached_property
    def stands_alone(self) -> Bools:
        """All but the rejected rows that say yes or no, or would lean on an earlier request."""
        model = self._model
        own = (example.text for example in model.examples.all if example.intent is not None)
        passages = model.documents.passages if model.documents else []
        request = [Turn("user", next(chain(own, (passage.text for passage in passages))))]

        def leaning(chunk: Sequence[str]) -> list[bool]:
            found = model.reader.read(chunk, [request] * len(chunk)).follow_ups
            logits, _ = shipped_tagger().tag([clip(normalize(text)) for text in chunk])
            answers = softmax(logits[:, ROLE_COLUMNS])[:, [Role.YES, Role.NO]].sum(axis=1) > 0.5
            return [row in found or answers[row] for row in range(len(chunk))]

        # The small talk that is left asks for something, such as a person to talk to.
        rows = [row for row, v in enumerate(self.verdicts) if not v.in_scope and not v.small_talk]
        leans = in_chunks(leaning, [self.messages[row].text for row in rows], "Finding follow-ups")
        return ~np.isin(np.arange(len(self.messages)), list(compress(rows, chain(*leans))))

    def _borrow_encoder(self, notes: Notes) -> SentenceEncoder | None:
        """Without an encoder, a method's vectors know only its intents."""
        if self._model.method.abilities.knows_subjects:
            return None
        try:
            name = self._model.settings.encoder or default_encoder(self.texts)
            return RememberingEncoder(SentenceEncoder.named(name))
        except ModelError as error:
            notes.add(f"The groups are rough, for want of a sentence encoder. {error}")
            return None
