"""How long and how hard each part trains. One recipe serves all data."""

from dataclasses import dataclass

KERNELS = (3, 4, 5)
MAPS = 16
BATCH = 128


@dataclass(frozen=True)
class Recipe:
    """The paper gives the shapes and the stopping loss; the rest was chosen on validation data.

    Attributes:
        units: Of each LSTM. A code has twice as many numbers.
        focus: The share of sentences that the GAN imitates: those the classifier is least sure of.
        covariance_weight: Of the term that keeps the generator from collapsing.
        negative_weight: λ in equation 11.
        strangeness: The detector reads √(this / vocabulary size) of the generated words as
            random words of the language.
    """

    units: int = 300
    reconstruction_loss: float = 0.2
    most_autoencoder_epochs: int = 40
    autoencoder_rate: float = 3e-3

    classifier_epochs: int = 20
    fewest_classifier_steps: int = 200
    classifier_rate: float = 5e-3
    weight_decay: float = 0.5
    dropout: float = 0.2
    smoothing: float = 0.05

    focus: float = 0.05
    fewest_codes: int = 300
    fewest_gan_steps: int = 250
    most_gan_steps: int = 1000
    gan_rate: float = 3e-4
    kl_weight: float = 1.0
    covariance_weight: float = 10.0

    negatives_per_example: int = 3  # 54,000 for CLINC
    fewest_negatives: int = 3000
    negative_weight: float = 0.2
    strangeness: float = 250


RECIPE = Recipe()
