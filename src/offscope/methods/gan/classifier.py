"""The TextCNN: the in-domain classifier (section 2.2) and the detector (section 2.4).

    (6)   L_IDC = E_IND −log P(y | x)
    (11)  L_ODC = E_IND −log P(y | x) + λ E_fake KL(U ‖ P(x̃))
          KL(U ‖ P) = −log K − mean log Pₖ

The other direction, KL(P ‖ U), is log K less the entropy: the loss that the paper replaces.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from offscope.methods.gan.recipe import BATCH, KERNELS, MAPS, Recipe
from offscope.methods.gan.vocabulary import Sentences
from offscope.methods.torch_setup import autocast
from offscope.support.progress import track

Penalty = Callable[[Tensor], Tensor]


class Negatives(NamedTuple):
    """Messages to be unsure of. `weight` is their λ; `disguise` alters each batch."""

    sentences: Sentences
    weight: float
    disguise: Callable[[Tensor], Tensor] = torch.clone


def kl_from_uniform(logits: Tensor) -> Tensor:
    return -logits.float().log_softmax(-1).mean(-1) - math.log(logits.shape[-1])


class TextCnn(nn.Module):
    """The word vectors in `table` stay fixed, so unseen words lie in the same space."""

    table: Tensor

    def __init__(
        self, table: Tensor, classes: int, kernels: Sequence[int] = KERNELS, maps: int = MAPS
    ) -> None:
        super().__init__()
        self.register_buffer("table", table, persistent=False)
        self.kernels = list(kernels)
        self.filters = nn.Linear(table.shape[1], sum(kernels) * maps, bias=False)
        self.output: nn.Module = nn.Linear(len(kernels) * maps, classes)
        self.to(table.device)

    def forward(self, vectors: Tensor) -> Tensor:
        """Logits for (n, length, width) word vectors, padded with zeros."""
        taps = self.filters(vectors).unflatten(2, (sum(self.kernels), -1))
        # reads[window, word, tap] is 1 where that tap of that window lies on that word. The last
        # window lies on none: its 0 is the ReLU, and further padding changes nothing.
        length, widest = vectors.shape[1], max(self.kernels)
        places = torch.arange(length + widest, device=vectors.device)
        reads = places[:, None, None] == places[:length, None] + places[:widest].flip(0)
        pooled = [
            (reads[..., :size].flatten(1).to(own.dtype) @ own.flatten(1, 2)).max(1).values
            for size, own in zip(self.kernels, taps.split(self.kernels, 2), strict=True)
        ]
        return self.output(torch.cat(pooled, 1))


@torch.no_grad()
def classify(classifier: TextCnn, ids: Tensor) -> Tensor:
    return torch.cat([classifier(classifier.table[batch]) for batch in ids.split(512)])


def train_classifier(
    classifier: TextCnn,
    examples: Sentences,
    labels: Tensor,
    recipe: Recipe,
    negatives: Sequence[Negatives] = (),
    penalty: Penalty = kl_from_uniform,
) -> None:
    """Equation 6, or with `negatives`, equation 11."""
    steps = max(recipe.classifier_epochs * len(labels) // BATCH, recipe.fewest_classifier_steps)
    groups = [
        {"params": classifier.filters.parameters(), "weight_decay": recipe.weight_decay},
        {"params": classifier.output.parameters(), "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, recipe.classifier_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)

    def logits(ids: Tensor) -> Tensor:
        table = classifier.table
        kept = functional.dropout(table.new_ones(len(ids), 1, table.shape[1]), recipe.dropout)
        with autocast(ids.device):
            return classifier(functional.embedding(ids, table) * kept).float()

    taught = batches(examples)
    streams = [(batches(source.sentences), source) for source in negatives]
    for _ in track(range(steps), "Detector" if negatives else "Classifier"):
        rows, ids = next(taught)
        loss = functional.cross_entropy(logits(ids), labels[rows], label_smoothing=recipe.smoothing)
        for stream, source in streams:
            loss = loss + source.weight * penalty(logits(source.disguise(next(stream)[1]))).mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def batches(sentences: Sentences) -> Iterator[tuple[Tensor, Tensor]]:
    """Endless shuffled (rows, their ids), cut to the longest sentence of each batch."""
    pieces = -(-len(sentences.ids) // BATCH)
    while True:
        order = torch.randperm(len(sentences.ids))
        groups = order.to(sentences.ids.device).tensor_split(pieces)
        for rows, length in zip(groups, sentences.lengths[order].tensor_split(pieces), strict=True):
            yield rows, sentences.ids[rows, : int(length.max()) + 1]
