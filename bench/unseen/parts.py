"""What the architectures share."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn


@dataclass
class Architecture:
    module: Callable[[], nn.Module]
    # The inputs of an event, by its number.
    event: Callable[[int], tuple[Tensor, ...]]
    # For each input, the names of its dynamic axes.
    dynamic_axes: list[dict[int, str]]


def mlp(*widths: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


def padded_jets(jets: int, particles: int, features: int) -> tuple[Tensor, Tensor]:
    """Features, and a mask that is 1 for real particles."""
    lengths = torch.randint(particles // 2, particles + 1, (jets, 1))
    return torch.randn(jets, particles, features), (torch.arange(particles) < lengths).float()
