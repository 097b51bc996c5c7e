"""Networks on sets and graphs of particles or hits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bench.unseen.parts import Architecture, mlp, padded_jets


class DeepSets(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.particle, self.jet = mlp(15, 100, 100, 128), mlp(128, 100, 100, 100, 3)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.jet((self.particle(x).relu() * mask[..., None]).sum(1)).softmax(-1)


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project, self.merge = nn.Sequential(nn.LayerNorm(192), nn.Linear(192, 576)), nn.Linear(192, 192)
        self.update = nn.Sequential(nn.LayerNorm(192), mlp(192, 384, 192, activation=nn.GELU))

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        heads = self.project(x).view(x.shape[0], -1, 3, 8, 24).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*heads.unbind(), attn_mask=visible)
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.update(x)


class FlavourTransformer(nn.Module):
    """Classifies a jet, each of its tracks, and each pair of tracks."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.gate = mlp(21, 256, 192), nn.Linear(192, 1)
        self.layers = nn.ModuleList(EncoderLayer() for _ in range(4))
        self.jet, self.track, self.narrow = mlp(192, 128, 64, 4), mlp(384, 128, 64, 8), nn.Linear(192, 64)
        self.pair = mlp(128, 64, 32, 1)

    def forward(self, x: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        x = self.embed(x)
        for layer in self.layers:
            x = layer(x, mask[:, None, None] > 0)
        pooled = (self.gate(x).masked_fill(mask[..., None] == 0, -torch.inf).softmax(1) * x).sum(1)
        tracks = self.track(torch.cat([x, pooled[:, None].expand_as(x)], -1))
        ends = self.narrow(x)[:, :, None].expand(-1, -1, x.shape[1], -1)
        return self.jet(pooled).softmax(-1), tracks, self.pair(torch.cat([ends, ends.transpose(1, 2)], -1))


class LorentzNet(nn.Module):
    """Messages between all pairs, from the invariants of their four-vectors."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(4, 72), mlp(72, 72, 2)
        self.blocks = nn.ModuleList(
            nn.ModuleList([mlp(146, 72, 72), nn.Linear(72, 1), mlp(72, 72, 1), mlp(144, 72, 72)])
            for _ in range(3)
        )
        self.register_buffer("metric", torch.tensor([-1.0, -1, -1, 1]))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        h = self.embed(x)
        for message, gate, step, update in self.blocks:
            gaps = x[:, :, None] - x[:, None]
            products = torch.einsum("bik,bjk->bij", x * self.metric, x)
            invariants = torch.stack([(gaps**2 * self.metric).sum(-1), products], -1)
            ends = h[:, :, None].expand(-1, -1, h.shape[1], -1)
            squashed = invariants.sign() * invariants.abs().log1p()
            m = message(torch.cat([ends, ends.transpose(1, 2), squashed], -1)).relu()
            m = m * gate(m).sigmoid() * mask[:, None, :, None]
            x = x + 1e-3 * (gaps * step(m)).mean(2)
            h = h + update(torch.cat([h, m.mean(2)], -1))
        return self.head((h * mask[..., None]).mean(1))


class PointNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(nn.Conv1d(inputs, outputs, 1), nn.BatchNorm1d(outputs), nn.ReLU())

        self.local, self.wide = (
            nn.Sequential(layer(4, 64), layer(64, 64)),
            nn.Sequential(layer(64, 128), layer(128, 512)),
        )
        self.label = nn.Sequential(layer(576, 256), layer(256, 128), nn.Conv1d(128, 5, 1))

    def forward(self, points: Tensor) -> Tensor:
        local = self.local(points)
        whole = self.wide(local).amax(2, keepdim=True).repeat(1, 1, points.shape[2])
        return self.label(torch.cat([local, whole], 1)).log_softmax(1)


class GraphAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(12, 128), mlp(128, 64, 3)
        self.layers = nn.ModuleList(
            nn.ModuleList([nn.Linear(128, 128), nn.Linear(128, 128), nn.Linear(32, 1), nn.LayerNorm(128)])
            for _ in range(3)
        )

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        x, senders, receivers = self.embed(x), edges[0], edges[1]

        def total(values: Tensor) -> Tensor:
            zeros = values.new_zeros(x.shape[0], 4, values.shape[2])
            return zeros.scatter_add(0, receivers[:, None, None].expand_as(values), values)

        for left, right, score, norm in self.layers:
            sent = left(x).view(-1, 4, 32)[senders]
            weights = score(functional.leaky_relu(sent + right(x).view(-1, 4, 32)[receivers], 0.2)).exp()
            weights = weights / (total(weights)[receivers] + 1e-16)
            x = norm(x + functional.elu(total(weights * sent).flatten(1)))
        return self.head(x)


class GravNet(nn.Module):
    """Calorimeter hits exchange features with their nearest neighbours in a learnt space."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(9, 96), mlp(96, 128, 6)
        self.blocks = nn.ModuleList(
            nn.ModuleList([mlp(192, 64, 64), nn.Linear(64, 4), nn.Linear(64, 32), mlp(128, 96, 96)])
            for _ in range(3)
        )

    def forward(self, hits: Tensor) -> Tensor:
        x = self.embed(hits)
        for mix, place, share, update in self.blocks:
            x = mix(torch.cat([x, x.mean(0, keepdim=True).expand_as(x)], 1)).tanh()
            positions = 30 * place(x)
            distances, nearest = ((positions[:, None] - positions[None]) ** 2).sum(-1).topk(24, largest=False)
            received = share(x)[nearest] * torch.exp(-10 * distances)[..., None]
            x = update(torch.cat([x, received.mean(1), received.amax(1)], 1))
        return self.head(x)


JETS = [{0: "jets", 1: "particles"}] * 2
PARTICLES = [{1: "particles"}] * 2
ARCHITECTURES = {
    "deep_sets": Architecture(DeepSets, lambda i: padded_jets(6 + i, 30 + 5 * i, 15), JETS),
    "flavour_transformer": Architecture(
        FlavourTransformer, lambda i: padded_jets(1, 14 + 6 * i, 21), PARTICLES
    ),
    "lorentz_net": Architecture(LorentzNet, lambda i: padded_jets(1, 35 + 8 * i, 4), PARTICLES),
    "point_net": Architecture(PointNet, lambda i: (torch.randn(1, 4, 900 + 170 * i),), [{2: "points"}]),
    "graph_attention": Architecture(
        GraphAttention,
        lambda i: (torch.randn(800 + 90 * i, 12), torch.randint(800 + 90 * i, (2, 7000 + 900 * i))),
        [{0: "nodes"}, {1: "edges"}],
    ),
    "grav_net": Architecture(GravNet, lambda i: (torch.randn(700 + 110 * i, 9),), [{0: "hits"}]),
}
