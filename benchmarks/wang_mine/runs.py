"""Each row of the tables, as a function of one data set's `Lab`. It returns results by name."""

import copy
import json
import random
import time
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch

from benchmarks.wang_mine.corpus import KL_EDGES, RESULTS, read_corpus, word_vectors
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
    """One data set, and the trained parts that its runs share through checkpoints."""

    def __init__(self, folder, name, validation=False):
        self.corpus = read_corpus(folder, name, validation)
        self.pretrained = word_vectors(folder, name)
        self.rows = np.arange(len(self.corpus.data.texts))

    def pipeline(self, kind=Pipeline, recipe=RECIPE, **data):
        checkpoints = RESULTS / "checkpoints" / kind.__name__
        return kind(replace(self.corpus.data, **data), self.pretrained, recipe, 0, checkpoints)

    @cached_property
    def with_logs(self):
        return self.pipeline()

    @cached_property
    def without_logs(self):
        return self.pipeline(logs=[])

    @cached_property
    def reader(self):
        """Trains on the examples alone, but has a pretrained vector for each test word."""
        pipeline = self.pipeline(logs=self.corpus.texts)
        pipeline.corpus = pipeline.vocabulary.encode(pipeline.examples)
        return pipeline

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


def vary(pipeline, seed, **changes):
    """The same autoencoder and classifier, with another seed and recipe for what follows."""
    _ = pipeline.autoencoder, pipeline.classifier
    varied = copy.copy(pipeline)
    varied.seed, varied.recipe, varied.checkpoints = seed, replace(RECIPE, **changes), None
    return varied


def classifier(lab, seed):
    """Baselines a, c and d."""
    pipeline = copy.copy(lab.with_logs)
    pipeline.seed, started = seed, clock()
    cnn = pipeline.train_cnn("classifier", lab.rows, [])
    score = pipeline.export(cnn).score
    msp = lab.judge(lambda texts: score(texts).scope, started, [cnn, pipeline.decoder_table])
    logits = torch.tensor(score(lab.corpus.texts).intents)
    return {
        "classifier": msp,
        "entropy-score": {**msp, "scores": negative_entropy(logits).tolist()},
        "kl-score": {**msp, "scores": kl_from_uniform(logits).tolist()},
    }


def autoencoder(lab, seed, logs=True):
    pipeline, started = lab.with_logs if logs else lab.without_logs, clock()
    return {"loss": float(pipeline.autoencoder.loss), "seconds": clock() - started}


def shared_without_logs(lab, seed):
    _ = lab.without_logs.classifier
    return autoencoder(lab, seed, logs=False)


def reconstruction(lab, seed):
    """Baselines g and h."""
    pipeline, started = lab.reader, clock()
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
    gan = vary(pipeline, seed, focus=1.0, kl_weight=0.0).adversaries
    realism = lab.judge(
        lambda texts: gan.realism(encode_all(network, sentences(texts))),
        started,
        [gan.discriminator, network.embedding, network.encoder, network.to_code],
        [gan.generator, network.decoder_embedding, network.decoder, network.to_word],
    )
    return {"reconstruction": rebuilt, "discriminator": realism}


def detector(lab, seed, logs=True, penalty=kl_from_uniform, **changes):
    pipeline = vary(lab.with_logs if logs else lab.without_logs, seed, **changes)
    pipeline.penalty, started = penalty, clock()
    score = pipeline.detector(lab.rows).score
    trained = [pipeline.autoencoder, pipeline.classifier, pipeline.adversaries]
    used = [pipeline.new_cnn(), pipeline.decoder_table]
    result = lab.judge(lambda texts: score(texts).scope, started, used, trained)
    return {**result, **describe(pipeline)}


def without_gan(make_negatives, lab, seed, **changes):
    pipeline, started = copy.copy(lab.with_logs), clock()
    pipeline.seed, pipeline.recipe, pipeline.checkpoints = seed, replace(RECIPE, **changes), None
    pipeline.negatives = make_negatives(lab, seed)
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


def deleted(kind, lab, seed):
    """Baselines i and j."""
    texts = json.loads((RESULTS / lab.corpus.name / "deletions.json").read_text())[kind]
    return [to_words(normalize(text)) for text in texts]


def salad(lab, seed):
    """Words of the examples and logs in random order, in messages of the examples' lengths."""
    pipeline, chance = lab.with_logs, random.Random(seed)
    words = [word for line in pipeline.vocabulary.decode(pipeline.corpus.ids) for word in line]
    lines = pipeline.examples * RECIPE.negatives_per_example
    return [tuple(chance.choices(words, k=len(line))) for line in lines]


def earlier_design(kind, lab, seed, **changes):
    pipeline = lab.pipeline(kind, replace(RECIPE, **AS_PRINTED | changes))
    pipeline.seed, started = seed, clock()
    cnn, vocabulary = pipeline.detector(lab.rows), pipeline.vocabulary

    def largest_softmax(texts):
        found = [(pipeline.vectors(to_words(t)) - vocabulary.centre) for t in texts]
        padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, found)), batch_first=True)
        batches = (padded * vocabulary.scale).to(pipeline.device).split(512)
        return torch.cat([cnn(batch).double().log_softmax(1).amax(1) for batch in batches])

    used = [cnn, pipeline.decoder_table]
    return lab.judge(largest_softmax, started, used, pipeline.generating_parts) | describe(pipeline)


def messages(lab, seed, logs):
    """What `offscope generate` would write."""
    pipeline = lab.with_logs if logs else lab.without_logs
    return {"texts": list(map(join_words, pipeline.generate(1000, pipeline.privacy.allows)))}


RUNS = {
    "classifier": classifier,
    "autoencoder": autoencoder,
    "autoencoder-no-logs": shared_without_logs,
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
    "messages": partial(messages, logs=True),
    "messages-no-logs": partial(messages, logs=False),
}
