"""Where, and in which precision, the methods that need PyTorch train."""

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_type(device: torch.device) -> torch.dtype:
    """bfloat16 on processors that have it. On a GPU, networks this small gain nothing by it."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=fast_type(device) == torch.bfloat16)
