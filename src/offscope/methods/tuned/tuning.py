"""Fine-tune an encoder with a cosine classifier.

    loss = cross-entropy(16 · [cos(v, prototypes), 0.5]) + pull · (1 - cos(v, v before tuning))

The constant last logit is the class of negatives, and makes an example earn its place even when
there is one intent. The pull keeps what the encoder knows of subjects that the bot lacks.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from offscope.encoders.bert_graph import pack
from offscope.encoders.checkpoint import Checkpoint
from offscope.encoders.sentence import open_tokenizer
from offscope.methods.torch_setup import autocast, best_device
from offscope.methods.tuned.bert import Bert
from offscope.support.arrays import Floats, Ints, unit_rows
from offscope.support.progress import track

_SCALE = 16.0
_NONE_COSINE = 0.5
_PULL = 1.0
_EPOCHS = 2
_BATCH = 64
_RATE = 2.5e-4
_INTENTS_FOR_FULL_RATE = 50
_LONGEST = 96  # tokens


def tune(
    checkpoint: Checkpoint, texts: Sequence[str], labels: Ints, before: Floats, seed: int
) -> Checkpoint:
    """`labels` are -1 for negatives; `before` are the vectors of `texts` before tuning."""
    device = best_device()
    tokenizer = open_tokenizer(checkpoint.tokenizer, min(_LONGEST, checkpoint.max_tokens))
    sequences = [tokenizer.encode(checkpoint.prompt + text).ids for text in texts]
    intents = labels.max() + 1
    means = unit_rows(np.array([before[labels == label].sum(0) for label in range(intents)]))
    prototypes = torch.tensor(means, device=device, requires_grad=True)
    anchors = torch.tensor(before, device=device)
    targets = torch.tensor(np.where(labels < 0, intents, labels), device=device)
    bert = Bert(checkpoint, device)
    groups: list[dict[str, Any]] = [{"params": bert.learned}, {"params": [prototypes]}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0, fused=True)

    # Few intents teach few distinctions, and the encoder would forget the others.
    rate = _RATE * min(intents / _INTENTS_FOR_FULL_RATE, 1) ** 2
    random = np.random.default_rng(seed)
    lengths = np.array([len(sequence) for sequence in sequences])
    batches = [rows for _ in range(_EPOCHS) for rows in _batches(lengths, random)]
    for step, rows in enumerate(track(batches, "Fine-tuning")):
        pace = min((step + 1) / (0.1 * len(batches)), (len(batches) - step) / (0.9 * len(batches)))
        for group, factor in zip(optimizer.param_groups, (1, 10), strict=True):
            group["lr"] = float(factor * rate * min(pace, 1))
        inputs = pack([sequences[row] for row in rows])
        with autocast(device):
            vectors = bert.encode(
                **{name: torch.tensor(a, device=device) for name, a in inputs.items()}
            )
        cosines = vectors @ functional.normalize(prototypes).T
        logits = _SCALE * functional.pad(cosines, (0, 1), value=_NONE_COSINE)
        drift = 1 - (vectors * anchors[rows]).sum(dim=1).mean()
        optimizer.zero_grad()
        (functional.cross_entropy(logits, targets[rows]) + _PULL * drift).backward()
        optimizer.step()
    return bert.tuned()


def _batches(lengths: Ints, random: np.random.Generator) -> list[Ints]:
    """One epoch, in random batches of roughly like length."""
    order = np.argsort(lengths * random.uniform(1, 1.5, len(lengths)))
    batches = np.array_split(order, -(-len(order) // _BATCH))
    return [batches[number] for number in random.permutation(len(batches))]
