"""Training, one step at a time. Each step's randomness comes from its number, so training can resume anywhere."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch.nn import functional

from binaural_asr.arrays import Integers, Real, seeded_rng
from binaural_asr.models.example import Example
from binaural_asr.models.neural.network import STRIDE, Network, best_device, training_precision
from binaural_asr.models.neural.optimiser import Optimiser
from binaural_asr.settings.neural import NetworkSettings

WARM_UP_SHARE = 0.03
KEYWORD_WEIGHT = 0.5
LOG_ERROR_WEIGHT = 0.5
SPEECH_FLOOR = 0.02
"""Against a band's mean speech power: how weak a sound still counts."""


def mask_loss(logits: torch.Tensor, wanted: torch.Tensor, unwanted: torch.Tensor) -> torch.Tensor:
    """Cross-entropy of the target's share, and the squared error of the masked log power, which recognisers see."""
    total, floor = wanted + unwanted + 1e-12, SPEECH_FLOOR * wanted.mean(dim=1, keepdim=True) + 1e-6
    log_error = functional.mse_loss((logits.sigmoid() * total + floor).log(), (wanted + floor).log())
    return functional.binary_cross_entropy_with_logits(logits, wanted / total) + LOG_ERROR_WEIGHT * log_error


class Trainer:
    def __init__(self, settings: NetworkSettings, draw: Callable[[int], Example], keywords: Integers) -> None:
        """`draw` gives the example of each number. `keywords` numbers each state's keyword from 1; others have 0."""
        states = len(keywords)
        self.settings, self.draw, self.device = settings, draw, best_device()
        torch.set_num_threads(1)  # sums are split among threads, so their number would change the result
        torch.backends.cudnn.deterministic = True
        self._seed("start")
        _, bands, planes = draw(0).planes.shape
        self.frame_shape = np.array([bands, planes])
        self.network = Network(settings, planes, bands, states).to(self.device)
        self.precision = training_precision(self.device)
        self.optimiser = Optimiser(self.network, settings.weight_decay, self.precision)
        self.state_counts: Real = np.ones(states)
        self.step = 0
        self._keywords = self._tensor(keywords)
        self._members = self._tensor((keywords[:, None] == np.arange(keywords.max(initial=0) + 1)).astype(np.float32))

    def advance(self) -> float:
        """Take one step, and return its loss."""
        self._seed(self.step)
        first = self.settings.seed * 10**12 + self.step * self.settings.batch
        examples = [self.draw(first + place) for place in range(self.settings.batch)]
        planes, wanted, unwanted, states = (np.stack(arrays) for arrays in zip(*examples, strict=True))
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == torch.bfloat16):
            state_logits, mask_logits = (logits.float() for logits in self.network(self._tensor(planes)))
        loss = mask_loss(mask_logits, self._tensor(wanted), self._tensor(unwanted))
        if len(self.state_counts):
            self.state_counts += np.bincount(states.ravel(), minlength=len(self.state_counts))
            loss = loss + self._recognition_loss(state_logits, self._tensor(states).unflatten(1, (-1, STRIDE)))
        loss.backward()
        progress = (self.step + 0.5) / self.settings.steps
        self.optimiser.update(self.step, self.settings.learning_rate * min(progress / WARM_UP_SHARE, 1 - progress))
        self.step += 1
        return loss.item()

    def model(self) -> dict[str, Real]:
        return self.network.arrays() | {"state_counts": self.state_counts, "frame_shape": self.frame_shape}

    def checkpoint(self) -> dict[str, Real]:
        moments = {name: values.cpu().numpy() for name, values in self.optimiser.moments.items()}
        return self.model() | moments | {"step": np.array(self.step)}

    def resume(self, checkpoint: Mapping[str, Real]) -> None:
        self.network.restore(checkpoint)
        for name, values in self.optimiser.moments.items():
            values.copy_(torch.from_numpy(checkpoint[name]))
        self.state_counts, self.step = checkpoint["state_counts"].copy(), int(checkpoint["step"])

    def _recognition_loss(self, logits: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """Cross-entropy of the states; and of the keywords, since most of the former is only about timing."""
        log_posteriors = logits.log_softmax(-1)
        keywords = self._keywords[states]
        words = (log_posteriors.exp() @ self._members + 1e-12).log()
        among_keywords = (words - words[..., 1:].logsumexp(-1, keepdim=True)).gather(-1, keywords)
        right_keyword = (among_keywords * (keywords > 0)).sum() / (keywords > 0).sum().clamp(min=1)
        return -log_posteriors.gather(-1, states).mean() - KEYWORD_WEIGHT * right_keyword

    def _seed(self, name: object) -> None:
        torch.manual_seed(seeded_rng("network", self.settings.seed, name).integers(2**63))

    def _tensor(self, array: Real | Integers) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)
