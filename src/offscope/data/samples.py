"""offscope's own sample phrases, by kind. They are model-written and model-labelled."""

from importlib.resources import files

from offscope.data.text import normalize


def sample_lines(kind: str) -> list[str]:
    return files(__package__).joinpath(f"phrases/{kind}.txt").read_text("utf-8").splitlines()


def sample_phrases(*kinds: str) -> list[str]:
    """The normalised phrases of `kinds`."""
    return [normalize(line) for kind in kinds for line in sample_lines(kind)]
