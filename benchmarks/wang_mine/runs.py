"""Each row of the tables, as a function of one data set's `Lab`. It returns results by name."""

import json
import random
import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from benchmarks.wang_mine.corpus import KL_EDGES, RESULTS
from benchmarks.wang_mine.predecessor import Predecessor, negative_entropy
from benchmarks.wang_mine.seq_gan import SeqGan
from offscope.data.text import normalize
from offscope.methods.gan.autoencoder import by_length, encode_all
from offscope.methods.gan.classifier import kl_from_uniform
from offscope.methods.gan.pipeline import Pipeline
from offscope.methods.gan.recipe import RECIPE
from offscope.methods.gan.words import join_words, to_words

AS_PRINTED = {"focus": 1.0, "covariance_weight": 0.0, "strangeness": 0, "negative_weight": 1.0}


class Lab:
    """One data set and seed, and the trained parts that its runs share through checkpoints."""

    def __init__(self, corpus, pretrained, seed):
        self.corpus, self.pretrained, self.seed = corpus, pretrained, seed
        self.rows = np.arange(len(corpus.data.texts))

    def pipeline(self, kind=Pipeline, recipe=None, **data):
        data, checkpoints = replace(self.corpus.data, **data), RESULTS / "checkpoints"
        return kind(data, self.pretrained, recipe or RECIPE, self.seed, checkpoints / kind.__name__)

    def judge(self, scorer, started, used, trained=()):
        """Score the test set, after training that began at `started`."""
        before = clock()
        scores = scorer(self.corpus.texts).tolist()
        return {
            "scores": scores,
            "train_seconds": before - started,
            "predict_seconds": clock() - before,
            "parameters": sum(map(size, (*used, *trained))),
            "predict_parameters": sum(map(size, used)),
            "device": torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu",
        }


def clock():
    """Processor time, which other programs do not disturb, unless a GPU does the work."""
    return time.perf_counter() if torch.cuda.is_available() else time.process_time()


def size(part):
    return part.numel() if torch.is_tensor(part) else sum(map(size, part.parameters()))


def vary(pipeline, **changes):
    """The same autoencoder and classifier, with another recipe for what follows."""
    _ = pipeline.autoencoder, pipeline.classifier
    pipeline.recipe, pipeline.checkpoints = replace(RECIPE, **changes), None
    return pipeline


def classifier(lab):
    """Baselines a, c and d."""
    pipeline, started = lab.pipeline(), clock()
    cnn = pipeline.classifier
    score = pipeline.export(cnn).score
    msp = lab.judge(lambda texts: score(texts).scope, started, [cnn, pipeline.decoder_table])
    logits = torch.tensor(score(lab.corpus.texts).intents)
    return {
        "classifier": msp,
        "entropy-score": {**msp, "scores": negative_entropy(logits).tolist()},
        "kl-score": {**msp, "scores": kl_from_uniform(logits).tolist()},
    }


def autoencoder(lab):
    pipeline, started = lab.pipeline(), clock()
    return {"loss": float(pipeline.autoencoder.loss), "seconds": clock() - started}


def reconstruction(lab):
    """Baselines g and h. They train on the examples alone, but have a vector for each test word."""
    pipeline = lab.pipeline(logs=lab.corpus.texts)
    pipeline.corpus, started = pipeline.vocabulary.encode(pipeline.examples), clock()
    network = pipeline.autoencoder
    _ = float(network.loss)  # waits for the GPU

    def sentences(texts):
        return pipeline.vocabulary.encode([to_words(text) for text in texts])

    def negative_loss(texts):
        scores = torch.zeros(len(texts))
        for rows, ids in by_length(sentences(texts), 256):
            scores[rows] = -network(ids).mean(1).float().cpu()
        return scores

    rebuilt = lab.judge(negative_loss, started, [network])
    pipeline.classifier = pipeline.new_cnn()  # left untrained: this GAN makes no use of it
    started = clock() - rebuilt["train_seconds"]
    gan = vary(pipeline, focus=1.0, kl_weight=0.0).adversaries
    realism = lab.judge(
        lambda texts: gan.realism(encode_all(network, sentences(texts))),
        started,
        [gan.discriminator, network.embedding, network.encoder, network.to_code],
        [gan.generator, network.decoder_embedding, network.decoder, network.to_word],
    )
    return {"reconstruction": rebuilt, "discriminator": realism}


def detector(lab, logs=True, penalty=kl_from_uniform, **changes):
    pipeline = vary(lab.pipeline() if logs else lab.pipeline(logs=[]), **changes)
    pipeline.penalty, started = penalty, clock()
    score = pipeline.detector(lab.rows).score
    trained = [pipeline.autoencoder, pipeline.classifier, pipeline.adversaries]
    used = [pipeline.new_cnn(), pipeline.decoder_table]
    result = lab.judge(lambda texts: score(texts).scope, started, used, trained)
    return {**result, **describe(pipeline)}


def without_gan(make_negatives, lab, **changes):
    pipeline, started = lab.pipeline(recipe=replace(RECIPE, **changes)), clock()
    pipeline.negatives, pipeline.checkpoints = make_negatives(lab), None
    score = pipeline.detector(lab.rows).score
    used = [pipeline.new_cnn(), pipeline.decoder_table]
    return lab.judge(lambda texts: score(texts).scope, started, used)


def describe(pipeline):
    """How many negatives there were, the first few drawn, and the histogram of figure 5."""
    kinds = {"negatives": pipeline.negatives, "examples": pipeline.examples}
    return {
        "negatives": len(pipeline.negatives),
        "sample": [join_words(words) for words in pipeline.negatives[:10]],
        "kl": {
            k: np.histogram(pipeline.distances(m), KL_EDGES)[0].tolist() for k, m in kinds.items()
        },
    }


def deleted(kind, lab):
    """Baselines i and j."""
    texts = json.loads((RESULTS / lab.corpus.name / "deletions.json").read_text())[kind]
    return [to_words(normalize(text)) for text in texts]


def salad(lab):
    """Words of the examples and logs in random order, in messages of the examples' lengths."""
    pipeline, chance = lab.pipeline(), random.Random(lab.seed)
    words = [word for line in pipeline.vocabulary.decode(pipeline.corpus.ids) for word in line]
    lines = pipeline.examples * RECIPE.negatives_per_example
    return [tuple(chance.choices(words, k=len(line))) for line in lines]


def earlier_design(kind, lab):
    pipeline, started = lab.pipeline(kind, replace(RECIPE, **AS_PRINTED)), clock()
    cnn, vocabulary = pipeline.detector(lab.rows), pipeline.vocabulary

    def largest_softmax(texts):
        found = [(pipeline.vectors(to_words(t)) - vocabulary.centre) for t in texts]
        padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, found)), batch_first=True)
        batches = (padded * vocabulary.scale).to(pipeline.device).split(512)
        return torch.cat([cnn(batch).double().log_softmax(1).amax(1) for batch in batches])

    used = [cnn, pipeline.decoder_table]
    return lab.judge(largest_softmax, started, used, pipeline.generating_parts) | describe(pipeline)


RUNS = {
    "classifier": classifier,
    "autoencoder": autoencoder,
    "reconstruction": reconstruction,
    "no-nouns": partial(without_gan, partial(deleted, "nouns"), strangeness=0),
    "no-verbs": partial(without_gan, partial(deleted, "verbs"), strangeness=0),
    "predecessor": partial(earlier_design, Predecessor),
    "seq-gan": partial(earlier_design, SeqGan),
    "gan": detector,
    "as-printed": partial(detector, **AS_PRINTED),
    "no-kl": partial(detector, kl_weight=0.0),
    "entropy": partial(detector, penalty=negative_entropy),
    "no-logs": partial(detector, logs=False),
    "salad": partial(without_gan, salad),
    "no-focus": partial(detector, focus=1.0),
    "no-focus-no-kl": partial(detector, focus=1.0, kl_weight=0.0),
    "no-covariance": partial(detector, covariance_weight=0.0),
    "no-strangers": partial(detector, strangeness=0),
    "full-weight": partial(detector, negative_weight=1.0),
}
