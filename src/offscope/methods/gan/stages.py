"""What the training stages share: seeds and checkpoints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from offscope.support.files import replacing

Stage = TypeVar("Stage", bound=nn.Module)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix PyTorch's random numbers inside the block, and leave the caller's as they were."""
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(seed % 2**63)
        yield


def run_stage(
    build: Callable[[], Stage],
    train: Callable[[Stage], None],
    seed: int,
    checkpoint: Path | None,
) -> Stage:
    """Train a network and freeze it, unless `checkpoint` holds it from an earlier run.

    Each stage starts from the seed, so a resumed run ends as an unbroken one does.
    """
    with seeded(seed):
        network = build()
        if checkpoint and checkpoint.exists():
            with suppress(SafetensorError):  # a damaged checkpoint is trained again
                network.load_state_dict(load_file(checkpoint))
                return network.requires_grad_(False)
        train(network)
    if checkpoint:
        weights = {name: value.cpu().clone() for name, value in network.state_dict().items()}
        with replacing(checkpoint) as scratch:
            save_file(weights, scratch)
            scratch.chmod(0o600)  # the autoencoder has learned the logs
    return network.requires_grad_(False)
