"""The GAN (section 2.3): codes that look real, of sentences that the classifier is unsure of.

    (7)   L_D = E log D(z) + log(1 − D(G(ε)))              which D maximises
    (8)   L_G = −E log D(G(ε))                             the non-saturating form
    (10)  L'_G = L_G + E KL(U ‖ P_IDC(DEC(G(ε))))

The argmax in DEC has no gradient. So the classifier reads the hard words, and the gradient flows
back as if it had read the decoder's likeliest few, weighted by their softmax (straight-through).

On those terms alone the generator collapses to a few sentences. We add the squared distance
between the covariance of its codes and that of the real ones.
"""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from offscope.methods.gan.autoencoder import Autoencoder
from offscope.methods.gan.classifier import Penalty, TextCnn, kl_from_uniform
from offscope.methods.gan.recipe import BATCH, Recipe
from offscope.methods.torch_setup import autocast
from offscope.support.progress import track

_DECODED = 64  # of each batch; decoding is most of a step's cost
_CHOICES = 8


class Adversaries(nn.Module):
    """The generator and the discriminator of `codes`."""

    centre: Tensor
    spread: Tensor

    def __init__(self, codes: Tensor) -> None:
        super().__init__()
        self.width = width = codes.shape[1]
        norm = partial(nn.BatchNorm1d, width, track_running_stats=False)
        last = nn.Linear(width, width)
        self.generator = nn.Sequential(
            *(nn.Linear(width, width), norm(), nn.ReLU()),
            *(nn.Linear(width, width), norm(), nn.ReLU()),
            *(last, nn.Tanh()),
        )
        self.discriminator = nn.Sequential(
            *(nn.Linear(width, width), nn.LeakyReLU(0.2)),
            *(nn.Linear(width, width), nn.LeakyReLU(0.2)),
            nn.Linear(width, 1),
        )
        self.register_buffer("centre", codes.mean(0))
        self.register_buffer("spread", codes.std(0, correction=0) + 0.05)
        self.to(codes.device)
        last.bias.data = self.centre.clamp(-0.99, 0.99).atanh()

    def sample(self, count: int) -> Tensor:
        return self.generator(torch.randn(count, self.width, device=self.centre.device))

    def realism(self, codes: Tensor) -> Tensor:
        """The logit of D."""
        return self.discriminator((codes - self.centre) / self.spread)[:, 0].float()

    def covariance(self, codes: Tensor) -> Tensor:
        """Taken about the centre of the real codes, so a wrong mean shows in it too."""
        apart = codes - self.centre
        return (apart.T @ apart).float() / len(codes)


@dataclass(frozen=True)
class Certainty:
    """The second term of equation 10, for a batch of codes."""

    autoencoder: Autoencoder
    classifier: TextCnn
    longest: int
    penalty: Penalty = kl_from_uniform

    def __call__(self, codes: Tensor) -> Tensor:
        to_word = self.autoencoder.to_word
        ranked = self.autoencoder.decode(codes, self.longest, min(_CHOICES, len(to_word.bias)))
        states = self.autoencoder.states(codes, ranked[..., 0])
        logits = (to_word.weight[ranked] @ states[..., None])[..., 0] + to_word.bias[ranked]
        soft = logits.float().softmax(-1)[:, :, None]
        choices = self.classifier.table[ranked]
        vectors = choices[:, :, 0] + ((soft - soft.detach()) @ choices)[:, :, 0]
        return self.penalty(self.classifier(vectors)).mean()


def train_adversaries(
    adversaries: Adversaries, codes: Tensor, certainty: Certainty, steps: int, recipe: Recipe
) -> None:
    of_generator, of_discriminator = (
        torch.optim.Adam(network.parameters(), recipe.gan_rate, (0.5, 0.999), fused=True)
        for network in (adversaries.generator, adversaries.discriminator)
    )
    covariance = adversaries.covariance(codes)
    gap_weight = recipe.covariance_weight / covariance.square().sum().clamp(min=1.0)
    for _ in track(range(steps), "Generator"):
        real = codes[torch.randint(len(codes), (BATCH,), device=codes.device)]
        with autocast(codes.device):
            fake = adversaries.sample(BATCH)
            of_real, of_fake = adversaries.realism(torch.cat([real, fake.detach()])).chunk(2)
        descend(of_discriminator, (softplus(-of_real) + softplus(of_fake)).mean())
        with autocast(codes.device):
            loss = softplus(-adversaries.realism(fake)).mean()
            loss = loss + gap_weight * (adversaries.covariance(fake) - covariance).square().sum()
            if recipe.kl_weight:
                loss = loss + recipe.kl_weight * certainty(fake[:_DECODED])
        descend(of_generator, loss)


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    loss.backward(inputs=optimizer.param_groups[0]["params"])
    optimizer.step()
    optimizer.zero_grad()
