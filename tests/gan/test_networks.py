import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from offscope.methods.gan import pipeline as pipeline_module
from offscope.methods.gan.adversarial import Adversaries, Certainty, descend
from offscope.methods.gan.autoencoder import encode_all
from offscope.methods.gan.classifier import TextCnn, classify, kl_from_uniform
from offscope.methods.gan.pipeline import Pipeline
from offscope.methods.gan.stages import seeded


def test_kl_runs_from_the_uniform_distribution_to_the_prediction():
    chances = np.array([0.9, 0.09, 0.01])
    expected = np.sum(1 / 3 * np.log(1 / 3 / chances))  # 1.28; the other direction gives 0.74
    assert kl_from_uniform(torch.tensor(np.log(chances))).item() == pytest.approx(expected)


def test_the_text_cnn_is_a_convolution_with_relu_and_max_pooling():
    with seeded(0):
        cnn, vectors = TextCnn(torch.zeros(1, 8), 3), torch.randn(4, 6, 8)
    kernels = cnn.filters.weight.view(12, 16, 8).split([3, 4, 5])
    maps = [torch.conv1d(vectors.mT, k.permute(1, 2, 0), padding=len(k) - 1) for k in kernels]
    expected = cnn.output(torch.cat([found.relu().amax(2) for found in maps], 1))
    torch.testing.assert_close(cnn(vectors), expected)


def test_numpy_gives_the_logits_of_pytorch_alone_or_in_a_batch(pipeline, data):
    expected = classify(pipeline.classifier, pipeline.vocabulary.encode(pipeline.examples).ids)
    score = pipeline.export(pipeline.classifier).score
    np.testing.assert_allclose(score(data.texts).intents, expected.cpu(), atol=1e-3)
    np.testing.assert_allclose(score(data.texts[:1]).intents, expected[:1].cpu(), atol=1e-3)
    largest_softmax = 1 / (1 + np.exp(-score(data.texts).scope))
    np.testing.assert_allclose(largest_softmax, expected.softmax(1).amax(1).cpu(), atol=1e-3)


def test_the_autoencoder_writes_back_what_it_read(pipeline):
    codes = encode_all(pipeline.autoencoder, pipeline.corpus)
    written = pipeline.vocabulary.decode(pipeline.autoencoder.decode(codes, 30)[..., 0])
    read = pipeline.vocabulary.decode(pipeline.corpus.ids)
    assert np.mean([a == b for a, b in zip(read, written, strict=True)]) > 0.5


def test_the_kl_term_is_that_of_the_hard_words(pipeline):
    autoencoder, classifier = pipeline.autoencoder, pipeline.classifier
    codes = encode_all(autoencoder, pipeline.corpus)
    words = autoencoder.decode(codes, 12, 8)[..., 0]
    expected = kl_from_uniform(classify(classifier, words)).mean()
    torch.testing.assert_close(Certainty(autoencoder, classifier, 12)(codes), expected)


def test_the_kl_term_alone_moves_the_generator_towards_doubtful_sentences(pipeline):
    certainty = Certainty(pipeline.autoencoder, pipeline.classifier, pipeline.longest)
    with seeded(0):
        adversaries = Adversaries(encode_all(pipeline.autoencoder, pipeline.corpus))
        optimizer = torch.optim.Adam(adversaries.generator.parameters(), 3e-3)
        before = certainty(adversaries.sample(512)).item()
        for _ in range(40):
            descend(optimizer, certainty(adversaries.sample(64)))
        assert certainty(adversaries.sample(512)).item() < 0.6 * before


def test_gan_training_uses_the_kl_term(pipeline):
    def mean_kl(weight):
        varied = copy.copy(pipeline)
        vars(varied).pop("adversaries", None)
        varied.recipe = replace(pipeline.recipe, kl_weight=weight, gan_rate=3e-3)
        with seeded(0):
            return certainty(varied.adversaries.sample(1024)).item()

    certainty = Certainty(pipeline.autoencoder, pipeline.classifier, pipeline.longest)
    assert mean_kl(30) < 0.9 * mean_kl(0)


def test_the_detector_doubts_generated_messages_more_than_the_classifier_does(pipeline, data):
    texts = [" ".join(words) for words in pipeline.negatives]
    plain = pipeline.export(pipeline.classifier).score(texts).scope
    trained = pipeline.detector(np.arange(len(data.texts))).score(texts).scope
    assert trained.mean() < plain.mean() - 0.2


@pytest.mark.slow
def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(
    pipeline, data, pretrained, tmp_path, monkeypatch
):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(pipeline_module, "train_adversaries", killed)
        with pytest.raises(KeyboardInterrupt):
            Pipeline(data, pretrained, pipeline.recipe, 0, tmp_path).generate(10)
    [damaged] = tmp_path.glob("*classifier*")
    damaged.write_bytes(damaged.read_bytes()[:100])

    monkeypatch.setattr(pipeline_module, "train_autoencoder", None)  # a call would fail
    resumed = Pipeline(data, pretrained, pipeline.recipe, 0, tmp_path)
    assert resumed.generate(50) == pipeline.generate(50)


def test_checkpoints_of_other_data_or_settings_are_not_used(data, pretrained, tmp_path):
    brief = replace(pipeline_module.Recipe(), fewest_classifier_steps=1, classifier_epochs=0)
    relabelled = replace(data, labels=data.labels[::-1].copy())
    for rows, recipe, seed in (
        (data, brief, 0),
        (data, brief, 0),
        (data, brief, 1),
        (data, replace(brief, dropout=0.5), 0),
        (relabelled, brief, 0),
        (replace(data, logs=["pay my pin"]), brief, 0),
    ):
        _ = Pipeline(rows, pretrained, recipe, seed, tmp_path).classifier
    assert len(list(tmp_path.iterdir())) == 5
