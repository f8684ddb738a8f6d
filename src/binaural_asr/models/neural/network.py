"""One network for recognition and enhancement: from planes to the states' posteriors and to the target's mask."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from binaural_asr.arrays import Real
from binaural_asr.settings.neural import NetworkSettings

STRIDE = 2
"""Frames for each of the network's own steps in time."""
CELL_CHANNELS = 16
"""Of the first layer, which only compares the planes within each cell."""
FIRST_BAND_MIX = 0.05
"""The largest share that one band takes of another before training."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def training_precision(device: torch.device) -> torch.dtype:
    """Of matrix products: bfloat16 where the hardware has it, since emulating it is slower than float32."""
    is_native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else torch.cpu.get_capabilities().get("avx512_bf16")
    )
    return torch.bfloat16 if is_native else torch.float32


class TimeLayer(nn.Module):
    """A residual, dilated convolution over time, as one matrix product."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation, self.dropout = dilation, nn.Dropout(dropout)
        self.norm, self.linear = nn.LayerNorm(width), nn.Linear(3 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        now = self.norm(hidden)
        padded = functional.pad(now, (0, 0, self.dilation, self.dilation))
        context = torch.cat([padded[:, : -2 * self.dilation], now, padded[:, 2 * self.dilation :]], dim=-1)
        return hidden + self.dropout(self.linear(context).relu())


class LocalLayer(nn.Sequential):
    """A residual convolution over time and frequency."""

    def __init__(self, channels: int) -> None:
        super().__init__(*_convolution(channels, channels, (3, 3), (1, 1)))

    def forward(self, cells: Tensor) -> Tensor:
        return cells + super().forward(cells)


class BandMix(nn.Module):
    """Each band takes a learned share of every other, which convolutions would need many layers to reach."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.empty(bands, bands).uniform_(-FIRST_BAND_MIX, FIRST_BAND_MIX))

    def forward(self, cells: Tensor) -> Tensor:
        mixed = self.shares.expand(len(cells), cells.shape[2], -1, -1) @ cells.permute(0, 2, 3, 1)
        return cells + mixed.permute(0, 3, 1, 2)


class Network(nn.Module):
    def __init__(self, settings: NetworkSettings, planes: int, bands: int, states: int) -> None:
        """With no states, the network only estimates masks."""
        super().__init__()
        channels, width = settings.channels, settings.width
        self.standardise = nn.BatchNorm1d(bands * planes, affine=False)
        self.local = nn.Sequential(
            *_convolution(planes, CELL_CHANNELS, (1, 1), (1, 1)),
            *_convolution(CELL_CHANNELS, channels, (4, 3), (STRIDE, 1)),
            *_convolution(channels, channels, (3, 4), (1, 2)),
            *(LocalLayer(channels) for _ in range(settings.local_layers)),
        )
        if settings.mixes_bands:
            self.local.insert(len(self.local) - (settings.local_layers + 1) // 2, BandMix(bands // 2))
        self.over_time = nn.Sequential(
            nn.Linear(channels, settings.kept_channels),
            nn.Flatten(2),
            nn.Linear(settings.kept_channels * bands // 2, width),
            *(TimeLayer(width, dilation, settings.dropout) for dilation in settings.dilations),
            nn.LayerNorm(width),
        )
        self.state_head = nn.Linear(width, max(states, 1))
        self.local_mask_head, self.mask_head = nn.Linear(channels, STRIDE * 2), nn.Linear(width, STRIDE * bands)
        self.local.to(memory_format=torch.channels_last)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, frames, bands, planes) to the logits of (batch, frames / 2, states) and (batch, frames, bands)."""
        planes = self.standardise(planes.flatten(2).flatten(0, 1)).reshape(planes.shape)
        local = self.local(planes.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        hidden = self.over_time(local)
        detail = self.local_mask_head(local).unflatten(-1, (STRIDE, 2)).transpose(2, 3)
        return self.state_head(hidden), (detail.flatten(2) + self.mask_head(hidden)).reshape(planes.shape[:3])

    def infer(self, planes: Real) -> tuple[Real, Real]:
        """(frames, bands, planes) to (frames, states) log posteriors and a (frames, bands) mask."""
        frames = len(planes)
        padded = np.pad(planes, ((0, -frames % STRIDE), (0, 0), (0, 0)), mode="edge")
        with torch.inference_mode():
            states, mask = self(torch.from_numpy(padded)[None].to(self.mask_head.weight.device))
            log_posteriors = states[0].log_softmax(-1).repeat_interleave(STRIDE, dim=0)
            return log_posteriors[:frames].cpu().numpy(), mask[0, :frames].sigmoid().cpu().numpy()

    def arrays(self) -> dict[str, Real]:
        return {name: values.cpu().numpy() for name, values in self.state_dict().items()}

    def restore(self, arrays: Mapping[str, Real]) -> None:
        self.load_state_dict({name: torch.from_numpy(arrays[name]) for name in self.state_dict()})


def _convolution(inputs: int, outputs: int, size: tuple[int, int], stride: tuple[int, int]) -> list[nn.Module]:
    padding = min(size[0] - 1, 1)
    return [nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
