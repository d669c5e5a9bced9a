"""The stages in order: autoencoder, classifier, GAN, generated messages, detector."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from offscope.data.training_set import TrainingSet
from offscope.methods.gan.adversarial import Adversaries, Certainty, train_adversaries
from offscope.methods.gan.autoencoder import Autoencoder, encode_all, train_autoencoder
from offscope.methods.gan.classifier import (
    Negatives,
    Penalty,
    TextCnn,
    classify,
    kl_from_uniform,
    train_classifier,
)
from offscope.methods.gan.network import Network
from offscope.methods.gan.recipe import Recipe
from offscope.methods.gan.stages import Stage, run_stage, seeded
from offscope.methods.gan.vectors import Pretrained
from offscope.methods.gan.vocabulary import DECODED_WORDS, Sentences, Vocabulary
from offscope.methods.gan.words import Privacy, Words, to_words
from offscope.methods.torch_setup import best_device
from offscope.support.arrays import Floats, Ints
from offscope.support.progress import track

_MOST_LOG_LINES = 20_000
_KNOWN_NEGATIVE_WEIGHT = 0.5
_MOST_STRANGERS = 0.7
_DRAW = 1024
_DRAWS_A_MESSAGE = 10


class Pipeline:
    """Each stage is trained when it is first needed, or read from `checkpoints`."""

    def __init__(
        self,
        data: TrainingSet,
        pretrained: Pretrained,
        recipe: Recipe,
        seed: int = 0,
        checkpoints: Path | None = None,
    ) -> None:
        self.vectors = pretrained.vectors
        self.recipe, self.seed, self.checkpoints = recipe, seed, checkpoints
        self.penalty: Penalty = kl_from_uniform
        self.device = best_device()
        self.intents = len(data.intents)
        self.labels = torch.tensor(data.labels, device=self.device)
        self.examples, self.known_negatives, logs = (
            [to_words(text) for text in texts] for texts in (data.texts, data.negatives, data.logs)
        )
        taught = [*self.examples, *self.known_negatives]
        self.privacy = Privacy(taught, logs)
        self._real = {*taught, *logs}
        logs = [logs[i] for i in np.random.default_rng(seed).permutation(len(logs))]
        logs = logs[:_MOST_LOG_LINES]
        self.vocabulary = Vocabulary(taught, logs, pretrained, self.device)
        decodable = set(self.vocabulary.words[:DECODED_WORDS])
        self.decoder_table = self.vocabulary.table[: len(decodable)]
        lines = {tuple(word for word in words if word in decodable) for words in (*taught, *logs)}
        self.corpus = self.vocabulary.encode(sorted(lines - {()}))
        self.longest = int(np.quantile(self.corpus.lengths, 0.99)) + 1
        self._fingerprint = hashlib.sha256(repr((taught, logs, data.labels.tolist())).encode())
        self._fingerprint.update(self.vocabulary.table.cpu().numpy().tobytes())

    @cached_property
    def autoencoder(self) -> Autoencoder:
        return self._stage(
            "autoencoder",
            lambda: Autoencoder(self.decoder_table, self.recipe.units),
            lambda network: train_autoencoder(network, self.corpus, self.recipe),
        )

    @cached_property
    def classifier(self) -> TextCnn:
        return self.train_cnn("classifier", np.arange(len(self.examples)), [])

    @cached_property
    def adversaries(self) -> Adversaries:
        recipe, (ids, lengths) = self.recipe, self.corpus
        # A GAN that imitates every sentence writes mostly in-scope ones, which harm the detector.
        sureness = classify(self.classifier, ids).log_softmax(1).amax(1).cpu()
        rows = sureness.argsort()[: max(int(recipe.focus * len(ids)), recipe.fewest_codes)]
        with seeded(self.seed):
            codes = encode_all(self.autoencoder, Sentences(ids[rows], lengths[rows]))
        certainty = Certainty(self.autoencoder, self.classifier, self.longest, self.penalty)
        steps = min(max(len(ids) // 8, recipe.fewest_gan_steps), recipe.most_gan_steps)
        return self._stage(
            "gan",
            lambda: Adversaries(codes),
            lambda network: train_adversaries(network, codes, certainty, steps, recipe),
        )

    @cached_property
    def negatives(self) -> list[Words]:
        """What the detector trains against. They may hold private words."""
        recipe = self.recipe
        count = max(recipe.negatives_per_example * len(self.examples), recipe.fewest_negatives)
        return self.generate(count)

    def generate(self, count: int, allowed: Callable[[Words], bool] = bool) -> list[Words]:
        """Up to `count` distinct messages, none a copy of an example or a log line."""
        found: dict[Words, None] = {}
        with seeded(self.seed):
            for _ in track(range(-(-count * _DRAWS_A_MESSAGE // _DRAW)), "Generating"):
                for words in self.vocabulary.decode(self.draw(_DRAW)):
                    if words and words not in self._real and allowed(words):
                        found[words] = None
                if len(found) >= count:
                    break
        return list(found)[:count]

    def draw(self, count: int) -> Tensor:
        """The word numbers of `count` generated messages."""
        return self.autoencoder.decode(self.adversaries.sample(count), self.longest)[..., 0]

    def distances(self, messages: Sequence[Words]) -> Floats:
        """KL(U ‖ P) under the in-domain classifier: the lower, the less like any intent."""
        logits = classify(self.classifier, self.vocabulary.encode(messages).ids)
        return kl_from_uniform(logits).cpu().numpy()

    def detector(self, rows: Ints) -> Network:
        """The detector of equation 11, from `rows` of the examples."""
        vocabulary, recipe, sources = self.vocabulary, self.recipe, []
        if self.negatives:
            # The decoder writes only words that it has seen. Real strays have others, and the
            # more of them the smaller the vocabulary is.
            share = min((recipe.strangeness / len(vocabulary.words)) ** 0.5, _MOST_STRANGERS)
            disguise = partial(vocabulary.estrange, share=share)
            sources += [
                Negatives(vocabulary.encode(self.negatives), recipe.negative_weight, disguise)
            ]
        if self.known_negatives:
            sources += [Negatives(vocabulary.encode(self.known_negatives), _KNOWN_NEGATIVE_WEIGHT)]
        return self.export(self.train_cnn("detector", rows, sources))

    def train_cnn(self, name: str, rows: Ints, negatives: Sequence[Negatives]) -> TextCnn:
        examples = self.vocabulary.encode([self.examples[row] for row in rows])
        labels = self.labels[torch.tensor(rows)]
        return self._stage(
            f"{name}-{hashlib.sha256(rows.tobytes()).hexdigest()[:8]}",
            self.new_cnn,
            lambda cnn: train_classifier(
                cnn, examples, labels, self.recipe, negatives, self.penalty
            ),
        )

    def new_cnn(self) -> TextCnn:
        # A softmax over one intent is always 1, so it gets a rival that has no examples.
        return TextCnn(self.vocabulary.table, max(self.intents, 2))

    def export(self, cnn: TextCnn) -> Network:
        """The network in NumPy. It holds nothing of the vocabulary, which lists the logs' words."""
        weights = {name: value.cpu().numpy() for name, value in cnn.state_dict().items()}
        weights["filters.weight"] = weights["filters.weight"] * self.vocabulary.scale
        return Network(self.vectors, {**weights, "centre": self.vocabulary.centre}, self.intents)

    def _stage(
        self, name: str, build: Callable[[], Stage], train: Callable[[Stage], None]
    ) -> Stage:
        key = self._fingerprint.copy()
        key.update(repr((self.recipe, self.seed)).encode())
        file = f"{key.hexdigest()[:16]}-{name}.safetensors"
        return run_stage(build, train, self.seed, self.checkpoints and Path(self.checkpoints, file))
