import pytest

from offscope.data.read import read_examples
from offscope.methods.gan import recipe
from offscope.methods.gan.pipeline import Pipeline
from offscope.methods.gan.vectors import load_pretrained
from offscope.methods.protocol import Materials
from offscope.methods.settings import Settings
from offscope.training.rows import build_training_set

SHORT = recipe.Recipe(
    units=48,
    autoencoder_rate=0.01,
    most_autoencoder_epochs=15,
    fewest_gan_steps=20,
    fewest_classifier_steps=60,
    fewest_negatives=100,
    negatives_per_example=1,
)


@pytest.fixture(scope="package", autouse=True)
def short_recipe():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "RECIPE", SHORT)
        yield SHORT


@pytest.fixture(scope="package")
def examples(bank):
    intents = {"check_balance", "change_pin", "pay_bill", "lost_or_stolen_card"}
    return [row for row in read_examples(bank / "intents.csv") if row.intent in intents]


@pytest.fixture(scope="package")
def data(examples):
    return build_training_set(examples)


@pytest.fixture(scope="package")
def pretrained(data):
    return load_pretrained(Materials(data, Settings()))


@pytest.fixture(scope="package")
def pipeline(data, pretrained, short_recipe):
    return Pipeline(data, pretrained, short_recipe)
