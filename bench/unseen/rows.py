"""Generative models on rows of numbers, and a recurrent network on tracks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.unseen.parts import Architecture, mlp


class AffineFlow(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.couplings = nn.ModuleList(mlp(12, 128, 128, 16, activation=nn.ELU) for _ in range(8))
        self.register_buffer("orders", torch.stack([torch.randperm(16) for _ in range(8)]))

    def forward(self, x: Tensor, condition: Tensor) -> tuple[Tensor, ...]:
        log_volume = x.new_zeros(x.shape[0])
        for index, coupling in enumerate(self.couplings):
            kept, moved = x[:, self.orders[index]].chunk(2, 1)
            log_scale, shift = coupling(torch.cat([kept, condition], 1)).chunk(2, 1)
            x = torch.cat([kept, moved * log_scale.tanh().exp() + shift], 1)
            log_volume = log_volume + log_scale.tanh().sum(1)
        return x, log_volume


class SplineFlow(nn.Module):
    """Couplings by rational quadratic splines of ten bins on the unit interval."""

    def __init__(self) -> None:
        super().__init__()
        self.couplings = nn.ModuleList(mlp(6, 64, 64, 6 * 31) for _ in range(6))

    def forward(self, x: Tensor) -> Tensor:
        for coupling in self.couplings:
            kept, moved = x.chunk(2, 1)
            x = torch.cat([self.spline(moved, coupling(kept).view(-1, 6, 31)), kept], 1)
        return x

    @staticmethod
    def spline(x: Tensor, parameters: Tensor) -> Tensor:
        widths, heights, slopes = parameters.split([10, 10, 11], -1)
        xs, ys = (functional.pad(sizes.softmax(-1).cumsum(-1), (1, 0)) for sizes in (widths, heights))
        bins = ((x[..., None] >= xs).sum(-1, keepdim=True) - 1).clamp(0, 9)
        (x0, x1), (y0, y1), (d0, d1) = (
            (table.gather(-1, bins)[..., 0], table.gather(-1, bins + 1)[..., 0])
            for table in (xs, ys, functional.softplus(slopes))
        )
        t, slope = (x - x0) / (x1 - x0), (y1 - y0) / (x1 - x0)
        return y0 + (y1 - y0) * (slope * t**2 + d0 * t * (1 - t)) / (
            slope + (d0 + d1 - 2 * slope) * t * (1 - t)
        )


class Denoiser(nn.Module):
    """One step of a diffusion model of showers. The time scales and shifts each layer."""

    def __init__(self) -> None:
        super().__init__()
        self.time, self.embed, self.head = (
            mlp(64, 128, 128, activation=nn.SiLU),
            nn.Linear(368, 256),
            nn.Linear(256, 368),
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList([nn.Linear(128, 512), mlp(256, 512, 256, activation=nn.SiLU)]) for _ in range(4)
        )

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        angles = time * torch.exp(-torch.arange(32) / 4)
        time, x = self.time(torch.cat([angles.sin(), angles.cos()], 1)), self.embed(x)
        for modulate, update in self.blocks:
            scale, shift = modulate(time).chunk(2, 1)
            x = x + update(functional.layer_norm(x, (256,)) * (1 + scale) + shift)
        return self.head(x)


class TrackLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tracks, self.head = nn.LSTM(15, 64, 2, batch_first=True, bidirectional=True), mlp(128, 32, 4)

    def forward(self, tracks: Tensor) -> Tensor:
        last = self.tracks(tracks)[1][0]
        return self.head(torch.cat([last[2], last[3]], 1)).softmax(1)


ROWS = {0: "rows"}
ARCHITECTURES = {
    "affine_flow": Architecture(
        AffineFlow, lambda i: torch.randn(200 + 37 * i, 20).split([16, 4], 1), [ROWS] * 2
    ),
    "spline_flow": Architecture(SplineFlow, lambda i: (torch.rand(200 + 37 * i, 12),), [ROWS]),
    "denoiser": Architecture(Denoiser, lambda i: torch.randn(8 + 7 * i, 369).split([368, 1], 1), [ROWS] * 2),
    "track_lstm": Architecture(TrackLstm, lambda i: (torch.randn(1, 8 + 4 * i, 15),), [{1: "tracks"}]),
}
