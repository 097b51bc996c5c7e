"""Convolutional networks on images, showers and waveforms."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.unseen.parts import Architecture


def calorimeter_autoencoder() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv3d(1, 16, 3, padding=1), nn.LeakyReLU()),
        *(nn.Conv3d(16, 32, 3, 2, 1), nn.BatchNorm3d(32), nn.LeakyReLU()),
        *(nn.Conv3d(32, 32, 3, 2, 1), nn.LeakyReLU()),
        *(
            nn.Flatten(),
            nn.Linear(32 * 6 * 4 * 4, 32),
            nn.Linear(32, 32 * 6 * 4 * 4),
            nn.Unflatten(1, (32, 6, 4, 4)),
        ),
        *(nn.ConvTranspose3d(32, 32, 4, 2, 1), nn.BatchNorm3d(32), nn.LeakyReLU()),
        *(nn.ConvTranspose3d(32, 16, 4, 2, 1), nn.LeakyReLU()),
        *(nn.Conv3d(16, 1, 3, padding=1), nn.Softplus()),
    )


def convolution(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int) -> None:
        super().__init__()
        wide = 4 * inputs
        self.expand = nn.Sequential(
            convolution(inputs, wide, 1),
            nn.Hardswish(),
            convolution(wide, wide, size, stride, wide),
            nn.Hardswish(),
        )
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(wide, inputs, 1),
            nn.ReLU(),
            nn.Conv2d(inputs, wide, 1),
            nn.Hardsigmoid(),
        )
        self.project = convolution(wide, outputs, 1)
        self.adds_input = inputs == outputs and stride == 1

    def forward(self, x: Tensor) -> Tensor:
        wide = self.expand(x)
        y = self.project(wide * self.gate(wide))
        return x + y if self.adds_input else y


def mobile_net() -> nn.Module:
    blocks = [(16, 24, 3, 2), (24, 24, 3, 1), (24, 40, 5, 2), (40, 40, 5, 1), (40, 80, 3, 2), (80, 80, 3, 1)]
    blocks += [(80, 112, 3, 1), (112, 160, 5, 2), (160, 160, 5, 1)]
    return nn.Sequential(
        *(convolution(3, 16, 3, 2), nn.ReLU6(), *(InvertedResidual(*block) for block in blocks)),
        *(convolution(160, 960, 1), nn.Hardswish(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(960, 5)),
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()

        def block(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU()),
                *(convolution(outputs, outputs, 3), nn.ReLU()),
            )

        self.down = nn.ModuleList([block(1, 16), block(16, 32), block(32, 64)])
        self.bottom, self.head = block(64, 128), nn.Conv2d(16, 3, 1)
        self.up = nn.ModuleList([block(192, 64), block(96, 32), block(48, 16)])

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for block in self.down:
            skips.append(block(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for block in self.up:
            x = block(torch.cat([functional.interpolate(x, scale_factor=2, mode="bilinear"), skips.pop()], 1))
        return self.head(x).softmax(1)


class PulseNet(nn.Module):
    """Gated causal convolutions of growing dilation."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Conv1d(1, 32, 1), nn.Conv1d(32, 2, 1)
        self.layers = nn.ModuleList(nn.Conv1d(32, 64, 3, dilation=2**level) for level in range(6))

    def forward(self, x: Tensor) -> Tensor:
        x = self.embed(x)
        for layer in self.layers:
            value, gate = layer(functional.pad(x, (2 * layer.dilation[0], 0))).chunk(2, 1)
            x = x + value.tanh() * gate.sigmoid()
        return self.head(x)


ARCHITECTURES = {
    "calorimeter_autoencoder": Architecture(
        calorimeter_autoencoder, lambda i: (torch.rand(2 + i % 2, 1, 24, 16, 16),), [{0: "showers"}]
    ),
    "mobile_net": Architecture(mobile_net, lambda _: (torch.randn(1, 3, 160, 160),), [{}]),
    "u_net": Architecture(UNet, lambda i: (torch.randn(1, 1, 96 + 16 * i, 128),), [{2: "wires"}]),
    "pulse_net": Architecture(PulseNet, lambda i: (torch.randn(4 + i, 1, 500),), [{0: "channels"}]),
}
