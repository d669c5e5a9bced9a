"""Train the tagger, which cuts a sentence into clauses and gives each its role.

python -m fitting.tagger --data DIR

It does not see a quarter of the phrases, and reports on them. `fitting.reader` learns from those
how far to trust it. Words start from MiniLM's embeddings, so it reads those that no phrase has.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fitting.phrases import Bank, is_held_out
from fitting.sentences import Sentences, with_typo
from offscope.data.text import fold, normalize
from offscope.encoders.checkpoint import ENGLISH, read_checkpoint
from offscope.encoders.onnx_graph import Graph
from offscope.reading.roles import (
    BOT_COLUMNS,
    JOINS,
    OPENS,
    REQUESTS,
    ROLE_COLUMNS,
    STARTS,
    TASK_COLUMNS,
    TASKS,
    Role,
)
from offscope.reading.tokens import STAND_INS, TOKEN, Vocabulary
from offscope.support.arrays import round_to_int8

SHIPPED = Path("src/offscope/reading/fitted")
WIDTH, UNITS = 64, 64
STEPS, BATCH, BATCHES_AT_ONCE = 14_000, 96, 20


class Network(nn.Module):
    def __init__(self, pretrained: torch.Tensor) -> None:
        super().__init__()
        self.pretrained, self.project = pretrained, nn.Linear(pretrained.shape[1], WIDTH)
        self.own = nn.Embedding(len(pretrained), WIDTH, sparse=True)
        self.forwards, self.backwards = (nn.GRU(WIDTH, UNITS, batch_first=True) for _ in range(2))
        self.mix, self.output = nn.Linear(2 * UNITS, 2 * UNITS), nn.Linear(2 * UNITS, JOINS + 1)
        nn.init.zeros_(self.own.weight)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        training, real = self.training, ids > 0
        if training:
            ids = torch.where(real & (torch.rand(ids.shape) < 0.04), STAND_INS.index("<word>"), ids)
        used, places = ids.unique(return_inverse=True)
        shared = self.project(functional.dropout(self.pretrained[used], 0.2, training))
        own = self.own(used) * functional.dropout(torch.ones(len(used), 1), 0.3, training)
        words = functional.dropout((shared + own)[places], 0.1, training)
        # Each row is reversed within its own length, so that padding comes last both ways.
        mirror = (real.sum(1, keepdim=True) - 1 - torch.arange(ids.shape[1])) % ids.shape[1]
        rows = torch.arange(len(ids))[:, None]
        states = self.forwards(words)[0], self.backwards(words[rows, mirror])[0][rows, mirror]
        return self.output(self.mix(functional.dropout(torch.cat(states, 2), 0.1, training)).relu())


def vocabulary_of(bank: Bank) -> tuple[list[str], torch.Tensor]:
    """MiniLM's whole words and the phrases' own, with MiniLM's embedding for those that it has."""
    checkpoint = read_checkpoint(ENGLISH)
    known = json.loads(checkpoint.tokenizer)["model"]["vocab"]
    texts = (normalize(phrase.text) for phrases in bank.phrases.values() for phrase in phrases)
    counts = Counter(fold(token) for text in texts for token in TOKEN.findall(text))
    whole = [token for token in known if token.isascii() and TOKEN.fullmatch(token)]
    own = sorted(token for token, count in counts.items() if count > 1)
    words = [
        token for token in dict.fromkeys(whole + own) if token and not any(map(str.isdigit, token))
    ]
    table = checkpoint.weights["embeddings.word_embeddings.weight"]
    table = (table - table.mean(axis=0)) / table.std()
    tokens = STAND_INS + words
    rows = [table[known[t]] if t in known and t.isascii() else 0 * table[0] for t in tokens]
    return tokens, torch.tensor(np.array(rows))


def batches(sentences: Sentences, vocabulary: Vocabulary, chance: random.Random):
    """(ids, each token's clause or -1 for a joint, the clauses), in batches of like length."""
    while True:
        rows = []
        for _ in range(BATCH * BATCHES_AT_ONCE):
            pieces = [piece for piece in sentences.draw() if piece.text]
            texts = [with_typo(p.text, chance) if chance.random() < 0.1 else p.text for p in pieces]
            rows.append(
                [(vocabulary.ids(text), piece) for text, piece in zip(texts, pieces, strict=True)]
            )
        rows.sort(key=lambda row: sum(len(ids) for ids, _ in row))
        for first in chance.sample(range(0, len(rows), BATCH), BATCHES_AT_ONCE):
            tokens, owners, clauses = [], [], []
            for row in filter(None, rows[first : first + BATCH]):
                tokens.append(torch.tensor([number for ids, _ in row for number in ids]))
                owners.append([])
                for ids, piece in row:
                    owners[-1] += [len(clauses) if piece.roles else -1] * len(ids)
                    clauses += [piece] if piece.roles else []
            pad = nn.utils.rnn.pad_sequence
            yield pad(tokens, True), pad([*map(torch.tensor, owners)], True, -2), clauses


def outputs(network: Network, ids, owners, clauses):
    """The logits of each token, and their mean over each clause."""
    logits, inside = network(ids), owners >= 0
    sums = torch.zeros(len(clauses), logits.shape[2]).index_add(0, owners[inside], logits[inside])
    return logits, sums / torch.bincount(owners[inside], minlength=len(clauses))[:, None].clamp(
        min=1
    )


def starts_of(owners: torch.Tensor) -> torch.Tensor:
    """Tokens that end a clause by beginning a joint or the next clause."""
    return functional.pad(owners[:, 1:] != owners[:, :-1], (1, 0)) & (owners > -2)


def loss_of(network: Network, ids, owners, clauses) -> torch.Tensor:
    logits, means = outputs(network, ids, owners, clauses)
    allowed = torch.tensor(
        [[role in clause.roles for role in range(len(Role))] for clause in clauses]
    )
    chances = means[:, ROLE_COLUMNS].log_softmax(1)
    loss = -chances.masked_fill(~allowed, -1e4).logsumexp(1).sum() - 0.03 * chances.mean(1).sum()
    known = torch.tensor([clause.task is not None for clause in clauses])
    tasks = torch.tensor(
        [clause.task for clause in clauses if clause.task is not None], dtype=torch.long
    )
    with_none = functional.pad(means[known, TASK_COLUMNS], (1, 0))
    loss = loss + functional.cross_entropy(
        with_none, tasks + 1, reduction="sum", label_smoothing=0.01
    )
    bot_roles = torch.tensor([-100 if c.bot_role is None else c.bot_role for c in clauses])
    loss = loss + functional.cross_entropy(
        means[:, BOT_COLUMNS], bot_roles, reduction="sum", label_smoothing=0.03
    )
    opens = torch.tensor([-1 if c.opens is None else c.opens for c in clauses], dtype=torch.float)
    loss = loss + functional.binary_cross_entropy_with_logits(
        means[:, OPENS], 0.01 + 0.98 * opens, (opens >= 0).float(), reduction="sum"
    )
    truth = torch.stack([starts_of(owners), owners == -1], 2)[owners > -2].float()
    edges = logits[..., [STARTS, JOINS]][owners > -2]
    return (
        loss + functional.binary_cross_entropy_with_logits(edges, truth, reduction="sum")
    ) / BATCH


def train(network: Network, stream, steps: int) -> None:
    dense = [value for name, value in network.named_parameters() if name != "own.weight"]
    optimizers = (
        torch.optim.AdamW(dense, 5e-3, weight_decay=0.05),
        torch.optim.SparseAdam([network.own.weight], 1e-2),
    )
    schedules = [torch.optim.lr_scheduler.LinearLR(found, 1, 0.01, steps) for found in optimizers]
    for _, batch in zip(range(steps), stream, strict=False):
        loss_of(network, *batch).backward()
        nn.utils.clip_grad_norm_(dense, 2.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    network.eval().requires_grad_(False)


def report(network: Network, stream) -> None:
    found = {
        name: []
        for name in (
            "role",
            "request kept",
            "aside kept",
            "task found",
            "no task",
            "bot",
            "opens",
            "cut found",
            "left whole",
        )
    }
    for _, (ids, owners, clauses) in zip(range(5 * BATCHES_AT_ONCE), stream, strict=False):
        logits, means = outputs(network, ids, owners, clauses)
        cuts, truth = logits[..., STARTS] > 0, starts_of(owners)
        found["cut found"] += cuts[truth].tolist()
        found["left whole"] += (~(cuts & (owners > -2))[~truth.any(1)].any(1)).tolist()
        for clause, mean in zip(clauses, means, strict=True):
            request = mean[ROLE_COLUMNS].softmax(0)[REQUESTS].sum() > 0.5
            if clause.bot_role is not None:
                found["bot"].append(mean[BOT_COLUMNS].argmax() == clause.bot_role)
                continue
            found["role"].append(mean[ROLE_COLUMNS].argmax() in clause.roles)
            if clause.opens is not None:
                found["opens"].append((mean[OPENS] > 0) == clause.opens)
            if len(clause.roles) == 1:
                asks = clause.roles[0] in REQUESTS
                found["request kept" if asks else "aside kept"].append(request == asks)
            if clause.task is not None:
                is_task = clause.task in range(len(TASKS))
                found["task found" if is_task else "no task"].append(
                    (mean[TASK_COLUMNS].logsumexp(0) > 0) == is_task
                )
    print(", ".join(f"{name} {100 * np.mean(right):.1f}" for name, right in found.items()))


def export(network: Network) -> bytes:
    """`ids` (length, batch) and `lengths` in; (length, batch, columns) out."""

    def gates(name: str) -> np.ndarray:  # PyTorch orders them r, z, n; ONNX, z, r, n
        parts = [
            getattr(gru, f"{name}_l0").chunk(3) for gru in (network.forwards, network.backwards)
        ]
        return np.array([torch.cat([z, r, n]).numpy() for r, z, n in parts])

    graph = Graph()
    add = graph.add
    ids, lengths = (
        graph.input("ids", np.int32, ["length", "batch"]),
        graph.input("lengths", np.int32, ["batch"]),
    )
    table, scales = round_to_int8(
        (network.project(network.pretrained) + network.own.weight).numpy(), axis=1
    )
    words = add("Mul", add("Cast", add("Gather", table, ids), to=1), add("Gather", scales, ids))
    weights = (
        gates("weight_ih"),
        gates("weight_hh"),
        np.hstack([gates("bias_ih"), gates("bias_hh")]),
    )
    states = add(
        "GRU",
        words,
        *weights,
        lengths,
        hidden_size=UNITS,
        direction="bidirectional",
        linear_before_reset=1,
    )
    states = add("Reshape", add("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])
    for layer in (network.mix, network.output):
        states = add("Add", add("MatMul", states, layer.weight.numpy().T), layer.bias.numpy())
        states = add("Relu", states) if layer is network.mix else states
    return graph.serialize(states)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=STEPS)
    args = parser.parse_args()
    torch.manual_seed(0)
    chance = random.Random(0)
    bank = Bank(lambda phrase: not is_held_out(phrase), chance)
    tokens, pretrained = vocabulary_of(bank)
    network, vocabulary = Network(pretrained), Vocabulary(tokens)
    train(network, batches(Sentences(bank, args.data), vocabulary, chance), args.steps)
    (SHIPPED / "tagger.onnx").write_bytes(export(network))
    (SHIPPED / "tagger.tokens").write_text("\n".join(tokens), encoding="utf-8")
    report(network, batches(Sentences(Bank(is_held_out, chance), args.data), vocabulary, chance))


if __name__ == "__main__":
    main()
