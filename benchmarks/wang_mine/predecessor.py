"""Zheng et al.'s design, as Wang and Mine describe it in sections 2.1 to 2.3.

A one-way LSTM with no pretrained vectors and noise on its code; a large TextCNN; deeper MLPs under
the Wasserstein loss with a gradient penalty; soft embeddings; and entropy in place of KL.
The description gives no noise level, temperature or rates, so those are ours.
"""

import math
from functools import cached_property
from itertools import pairwise

import torch
from torch import nn

from offscope.methods.gan.adversarial import Adversaries, descend
from offscope.methods.gan.autoencoder import Autoencoder, encode_all, train_autoencoder
from offscope.methods.gan.classifier import TextCnn
from offscope.methods.gan.pipeline import Pipeline
from offscope.methods.gan.recipe import BATCH
from offscope.methods.gan.vocabulary import END

NOISE = 0.2
TEMPERATURE = 0.5
CRITIC_STEPS = 5
DECODED = 64  # of each batch, as in `gan`
PENALTY_WEIGHT = 10


def negative_entropy(logits):
    """KL(P ‖ U): the entropy loss, moved so that it is 0 at the uniform distribution."""
    logs = logits.float().log_softmax(-1)
    return (logs.exp() * logs).sum(-1) + math.log(logits.shape[-1])


def mlp(*widths):
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers[:-1])


class OneWayAutoencoder(Autoencoder):
    def __init__(self, table, units):
        super().__init__(0.1 * torch.randn_like(table), units)
        self.encoder = nn.LSTM(table.shape[1], units, batch_first=True, device=table.device)
        del self.to_code

    def encode(self, ids):
        _, (hidden, cell) = self.encoder(self.embedding(ids))
        code = torch.cat([*hidden, *cell], 1)
        return code + NOISE * torch.randn_like(code) if torch.is_grad_enabled() else code

    def soft_words(self, codes, table, longest):
        """At each step, the mean of `table` under the decoder's whole, sharpened, output."""
        embeddings = self.decoder_embedding.weight
        state, word, going = codes.chunk(2, 1), embeddings[END].expand(len(codes), -1), 1.0
        vectors = []
        for _ in range(longest):
            state = torch.lstm_cell(word, state, *self.decoder.parameters())
            chances = (self.to_word(state[0]) / TEMPERATURE).softmax(1)
            vectors.append(going * (chances @ table))
            word, going = chances @ embeddings, going * (1 - chances[:, END, None])
        return torch.stack(vectors, 1)


class DeepAdversaries(Adversaries):
    def __init__(self, codes):
        super().__init__(codes)
        self.generator = mlp(*[self.width] * 5).to(codes.device)
        self.discriminator = mlp(*[self.width] * 5, 1).to(codes.device)

    def sample(self, count):
        return self.centre + self.spread * super().sample(count)

    def critic_loss(self, real, fake):
        between = torch.lerp(real, fake, torch.rand_like(real[:, :1])).requires_grad_()
        [slope] = torch.autograd.grad(self.realism(between).sum(), between, create_graph=True)
        penalty = ((slope * self.spread).norm(dim=1) - 1).square()
        of_real, of_fake = self.realism(torch.cat([real, fake])).chunk(2)
        return (of_fake - of_real + PENALTY_WEIGHT * penalty).mean()


class EntropyPipeline(Pipeline):
    """The large TextCNN, and entropy in place of KL."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.penalty = negative_entropy

    def new_cnn(self):
        cnn = TextCnn(self.vocabulary.table, self.intents, kernels=(2, 3, 4, 5), maps=128)
        cnn.output = mlp(512, 512, 512, self.intents).to(self.device)
        return cnn

    def export(self, cnn):
        return cnn


class Predecessor(EntropyPipeline):
    @cached_property
    def autoencoder(self):
        return self._stage(
            "one-way-autoencoder",
            lambda: OneWayAutoencoder(self.decoder_table, self.recipe.units),
            lambda network: train_autoencoder(network, self.corpus, self.recipe),
        )

    @property
    def generating_parts(self):
        return [self.autoencoder, self.classifier, self.adversaries]

    @cached_property
    def adversaries(self):
        codes = encode_all(self.autoencoder, self.corpus)
        return self._stage("wgan", lambda: DeepAdversaries(codes), lambda a: self._train(a, codes))

    def _train(self, adversaries, codes):
        of_generator, of_critic = (
            torch.optim.Adam(network.parameters(), self.recipe.gan_rate, (0.5, 0.9), fused=True)
            for network in (adversaries.generator, adversaries.discriminator)
        )
        for _ in range(self.recipe.most_gan_steps):
            for _ in range(CRITIC_STEPS):
                real = codes[torch.randint(len(codes), (BATCH,), device=self.device)]
                fake = adversaries.sample(BATCH).detach()
                descend(of_critic, adversaries.critic_loss(real, fake))
            fake = adversaries.sample(BATCH)
            words = self.autoencoder.soft_words(fake[:DECODED], self.decoder_table, self.longest)
            loss = (
                negative_entropy(self.classifier(words)).mean() - adversaries.realism(fake).mean()
            )
            descend(of_generator, loss)
