"""Words as numbers, with their pretrained vectors."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from offscope.methods.gan.vectors import Pretrained
from offscope.methods.gan.words import Words

END = 0  # also starts a sentence and pads one; its vector is zeros
DECODED_WORDS = 12_000  # the decoder knows the commonest; its cost grows with their number
_LONGEST = 48  # words of one message that training sees
_SPREAD = 0.3


class Sentences(NamedTuple):
    """`ids` is (n, longest + 1), padded with END. `lengths` stays on the CPU."""

    ids: Tensor
    lengths: Tensor


class Vocabulary:
    """Every word of the examples and the common words of the logs, commonest first.

    Attributes:
        table: (rows, width): each word's vector, less `centre`, times `scale`. The strangers
            follow the words.
    """

    def __init__(
        self,
        examples: Sequence[Words],
        logs: Sequence[Words],
        pretrained: Pretrained,
        device: torch.device,
    ) -> None:
        taught = {word for words in examples for word in words}
        counts = Counter(word for words in (*examples, *logs) for word in words).most_common()
        words = [w for rank, (w, _) in enumerate(counts, 1) if rank < DECODED_WORDS or w in taught]
        self.words = ["", *words]
        self._ids = {word: number for number, word in enumerate(self.words)}
        found = pretrained.vectors(words)
        known = found[[word in taught for word in words]]
        self.centre = known.mean(0)
        self.scale = _SPREAD / float((known - self.centre).std() or 1)
        table = (np.vstack([self.centre, found, pretrained.strangers]) - self.centre) * self.scale
        self.table = torch.tensor(table, device=device)

    def encode(self, messages: Sequence[Words]) -> Sentences:
        """Words outside the vocabulary are left out."""
        rows = [[self._ids[w] for w in words if w in self._ids][:_LONGEST] for words in messages]
        width = max(map(len, rows), default=0) + 1
        ids = torch.tensor([row + [END] * (width - len(row)) for row in rows], dtype=torch.long)
        lengths = torch.tensor([len(row) for row in rows])
        return Sentences(ids.view(-1, width).to(self.table.device), lengths)

    def decode(self, ids: Tensor) -> list[Words]:
        return [tuple(self.words[n] for n in row if n != END) for row in ids.tolist()]

    def estrange(self, ids: Tensor, share: float) -> Tensor:
        """Swap `share` of the words for strangers."""
        swapped = (torch.rand(ids.shape, device=ids.device) < share) & (ids != END)
        return torch.where(swapped, torch.randint_like(ids, len(self.words), len(self.table)), ids)
