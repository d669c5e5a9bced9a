"""Baselines b, e and f: maximum softmax, Euclidean and Mahalanobis distance on fine-tuned BERT.

The distances are to the nearest training text, as section 3.2 has them.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import pairwise_distances_argmin_min
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.wang_mine.corpus import RESULTS, SETS, Corpus, read_corpus, save_result
from offscope.support.files import replacing

NAME = "google-bert/bert-base-uncased"
BATCH = 64
RATE = 1.5e-4
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def buckets(tokens, random=None):
    """Batches of rows of like length."""
    ties = random.random(len(tokens)) if random else 0
    order = np.argsort(np.array([len(row) for row in tokens]) + ties)
    batches = np.array_split(order, -(-len(order) // BATCH))
    return [batches[i] for i in random.permutation(len(batches))] if random else batches


def forward(model, tokens, rows):
    """Logits and [CLS] vectors."""
    ids = torch.nn.utils.rnn.pad_sequence([tokens[row] for row in rows], batch_first=True)
    ids = ids.to(DEVICE)
    output = model(input_ids=ids, attention_mask=ids > 0, output_hidden_states=True)
    return output.logits.float(), output.hidden_states[-1][:, 0].float()


def fine_tune(model, tokens, labels, epochs, checkpoint):
    """Returns the seconds of processor time that it took."""
    model.bert.embeddings.word_embeddings.requires_grad_(False)
    groups = [{"params": model.bert.parameters()}, {"params": model.classifier.parameters()}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    random = np.random.default_rng(0)
    batches = [rows for _ in range(epochs) for rows in buckets(tokens, random)]
    done, seconds = 0, 0.0
    if checkpoint.exists():
        done, seconds, weights, moments = torch.load(checkpoint)
        model.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    model.train()
    for step, rows in enumerate(batches[done:], done + 1):
        start = time.process_time()
        share = step / len(batches)
        for group, boost in zip(optimizer.param_groups, (1, 10), strict=True):
            group["lr"] = RATE * boost * min(share / 0.1, (1.01 - share) / 0.9)
        with torch.autocast(DEVICE, torch.bfloat16):
            logits, _ = forward(model, tokens, rows)
        loss = torch.nn.functional.cross_entropy(logits, labels[rows].to(DEVICE))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        seconds += time.process_time() - start
        if step % 20 == 0:
            print(
                f"step {step}/{len(batches)}, loss {loss.item():.3f}, {seconds:.0f} s", flush=True
            )
        if step % 100 == 0 or step == len(batches):
            with replacing(checkpoint) as scratch:
                torch.save([step, seconds, model.state_dict(), optimizer.state_dict()], scratch)
    return seconds


@torch.inference_mode()
def encode(model, tokens):
    batches = buckets(tokens)
    logits, vectors = zip(*(forward(model, tokens, rows) for rows in batches), strict=True)
    order = np.argsort(np.concatenate(batches))
    return torch.cat(logits)[order].double().cpu(), torch.cat(vectors)[order].double().cpu().numpy()


def nearest(vectors, known):
    return -pairwise_distances_argmin_min(vectors, known)[1]


def mahalanobis(vectors, known, labels):
    """Under the covariance that the intents share, as in the paper's reference 12."""
    means = np.stack([known[labels == label].mean(0) for label in range(labels.max() + 1)])
    variances, axes = np.linalg.eigh(np.cov((known - means[labels]).T))
    whiten = axes / np.sqrt(np.maximum(variances, 1e-4 * variances.mean()))
    return nearest(vectors @ whiten, known @ whiten)


def run(corpus: Corpus, epochs: int, folder: Path) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    data = corpus.data
    model = AutoModelForSequenceClassification.from_pretrained(
        NAME, num_labels=len(data.intents), attention_probs_dropout_prob=0, hidden_dropout_prob=0
    ).to(DEVICE)

    def tokenize(texts):
        return [torch.tensor(ids) for ids in tokenizer(texts, truncation=True)["input_ids"]]

    tokens = tokenize(data.texts)
    checkpoint = folder / f"bert-{epochs}.pt"
    tuning = fine_tune(model, tokens, torch.tensor(data.labels), epochs, checkpoint)
    model.eval().bfloat16()
    start = time.process_time()
    _, known = encode(model, tokens)
    indexed = time.process_time()
    logits, vectors = encode(model, tokenize(corpus.texts))
    encoded = time.process_time()
    scorers = {
        "bert-msp": lambda: logits.log_softmax(1).amax(1),
        "bert-euclid": lambda: nearest(vectors, known),
        "bert-maha": lambda: mahalanobis(vectors, known, data.labels),
    }
    for name, scorer in scorers.items():
        before = time.process_time()
        result = {
            "scores": scorer().tolist(),
            "predict_seconds": encoded - indexed + time.process_time() - before,
            "train_seconds": tuning + (0 if name == "bert-msp" else indexed - start),
            "parameters": model.num_parameters(),
            "predict_parameters": model.num_parameters(),
            "device": DEVICE,
        }
        save_result(folder / f"{name}.json", result)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=1, help="the paper has 4")
    options = parser.parse_args()
    for name in SETS:
        if not (RESULTS / name / "bert-maha.json").exists():
            run(read_corpus(options.data, name), options.epochs, RESULTS / name)
