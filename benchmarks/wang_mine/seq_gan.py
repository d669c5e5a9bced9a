"""Marek et al.'s OodGAN, the Seq-GAN of Table 2: a GAN on words, with no autoencoder.

A language model learns the examples and logs. REINFORCE then pays it for each sentence

    reward = D(x) + H(P_IDC(x)) / log K

where D tells real sentences from written ones, and H is the classifier's entropy. A word's worth
is the mean reward of sentences that are finished from it at random (SeqGAN's Monte Carlo search).
The classifier and the detector are those of `predecessor`. This follows the abstract and Wang and
Mine's account of it, so the sum of the rewards, sizes, rates and steps are ours.
"""

import math
from functools import cached_property

import torch
from torch import nn
from torch.nn import functional

from benchmarks.wang_mine.predecessor import EntropyPipeline, negative_entropy
from offscope.methods.gan.adversarial import descend
from offscope.methods.gan.classifier import batches
from offscope.methods.gan.recipe import BATCH
from offscope.methods.gan.vocabulary import END

UNITS = 256
LANGUAGE_EPOCHS = 10
LANGUAGE_RATE = 3e-3
DISCRIMINATOR_WARM_UP = 100  # steps
SEARCHED = 32  # sentences in each step
SEARCHES = 4  # from each of their words


class Writer(nn.Module):
    def __init__(self, table, longest):
        super().__init__()
        self.longest = longest
        self.embedding = nn.Embedding.from_pretrained(table.clone(), freeze=False)
        self.gru = nn.GRU(table.shape[1], UNITS, batch_first=True, device=table.device)
        self.to_word = nn.Linear(UNITS, len(table), device=table.device)

    def forward(self, ids):
        """The log chance of each word, and 0 after a sentence's END."""
        earlier = functional.pad(ids[:, :-1], (1, 0), value=END)
        logits = self.to_word(self.gru(self.embedding(earlier))[0])
        losses = functional.cross_entropy(logits.flatten(0, 1), ids.flatten(), reduction="none")
        return -losses.view_as(ids) * ~after_end(ids)

    @torch.no_grad()
    def finish(self, ids, given):
        """Keep the first `given` words of each row, and draw the rest."""
        ids, state = ids.clone(), None
        words = torch.full_like(given, END)
        for step in range(self.longest):
            output, state = self.gru(self.embedding(words)[:, None], state)
            drawn = self.to_word(output[:, 0]).softmax(1).multinomial(1)[:, 0]
            ids[:, step] = words = torch.where(step < given, ids[:, step], drawn)
        return ids.masked_fill(after_end(ids), END)

    def write(self, count):
        blank = torch.zeros(count, self.longest, dtype=torch.long, device=self.to_word.bias.device)
        return self.finish(blank, blank[:, 0])


class Discriminator(nn.Module):
    def __init__(self, table):
        super().__init__()
        self.table = table
        self.gru = nn.GRU(table.shape[1], UNITS, 2, batch_first=True, bidirectional=True)
        self.output = nn.Linear(4 * UNITS, 1)
        self.to(table.device)

    def forward(self, ids):
        """The logit that a sentence is real."""
        return self.output(torch.cat([*self.gru(self.table[ids])[1]], 1))[:, 0]


def after_end(ids):
    return functional.pad((ids[:, :-1] == END).cumsum(1), (1, 0)) > 0


class SeqGan(EntropyPipeline):
    @cached_property
    def writer(self):
        return self._stage("writer", lambda: Writer(self.decoder_table, self.longest), self._train)

    @cached_property
    def discriminator(self):
        return Discriminator(self.decoder_table)

    @property
    def generating_parts(self):
        return [self.classifier, self.writer, self.discriminator]

    def draw(self, count):
        return self.writer.write(count)

    def _train(self, writer):
        real, classifier = batches(self.corpus), self.classifier
        of_language = torch.optim.Adam(writer.parameters(), LANGUAGE_RATE, fused=True)
        for _ in range(LANGUAGE_EPOCHS * len(self.corpus.ids) // BATCH):
            descend(of_language, -writer(next(real)[1]).sum(1).mean())

        of_writer, of_discriminator = (
            torch.optim.Adam(network.parameters(), self.recipe.gan_rate, fused=True)
            for network in (writer, self.discriminator)
        )
        for step in range(-DISCRIMINATOR_WARM_UP, self.recipe.most_gan_steps):
            fake = writer.write(BATCH)
            ids = torch.cat([self.corpus.ids[next(real)[0], : self.longest], fake])
            of_real, of_fake = self.discriminator(ids).split([len(ids) - BATCH, BATCH])
            loss = functional.softplus(-of_real).mean() + functional.softplus(of_fake).mean()
            descend(of_discriminator, loss)
            if step >= 0:
                worth = self._worth(writer, classifier, fake[:SEARCHED])
                gains = (worth - worth.mean(0)) * writer(fake[:SEARCHED])
                descend(of_writer, -gains.sum(1).mean())

    @torch.no_grad()
    def _worth(self, writer, classifier, ids):
        """For each word of `ids`, the mean reward of the sentences that go on from it."""
        given = torch.arange(1, self.longest + 1, device=self.device).repeat(len(ids) * SEARCHES)
        finished = writer.finish(ids.repeat_interleave(SEARCHES * self.longest, 0), given)
        sureness = negative_entropy(classifier(self.decoder_table[finished]))
        rewards = self.discriminator(finished).sigmoid() + 1 - sureness / math.log(self.intents)
        return rewards.view(len(ids), SEARCHES, -1).mean(1)
