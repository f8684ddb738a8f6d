"""Training, one step at a time. Each step's randomness comes from its number, so training can resume anywhere."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch.nn import functional

from binaural_asr.arrays import Integers, Real, seeded_rng
from binaural_asr.models.example import Example
from binaural_asr.models.neural.network import STRIDE, Network, best_device
from binaural_asr.models.neural.optimiser import Optimiser
from binaural_asr.settings.neural import NetworkSettings

WARM_UP_SHARE = 0.03
LABEL_SMOOTHING = 0.1
MASK_WEIGHT = 1
KEYWORD_WEIGHT = 0.5


class Trainer:
    def __init__(self, settings: NetworkSettings, draw: Callable[[int], Example], keywords: Integers) -> None:
        """`draw` gives the example of each number. `keywords` numbers each state's keyword from 1; others have 0."""
        states = len(keywords)
        self.settings, self.draw, self.device = settings, draw, best_device()
        torch.set_num_threads(1)  # sums are split among threads, so their number would change the result
        torch.backends.cudnn.deterministic = True
        self._seed("start")
        _, self.bands, planes = draw(0).planes.shape
        self.network = Network(settings, planes, self.bands, states).to(self.device)
        self.optimiser = Optimiser(self.network, settings.weight_decay)
        self.state_counts: Real = np.ones(states)
        self.step = 0
        self._keywords = self._tensor(keywords)
        self._members = self._tensor((keywords[:, None] == np.arange(keywords.max(initial=0) + 1)).astype(np.float32))

    def advance(self) -> float:
        """Take one step, and return its loss."""
        self._seed(self.step)
        first = self.settings.seed * 10**12 + self.step * self.settings.batch
        examples = [self.draw(first + place) for place in range(self.settings.batch)]
        planes, masks, states = (np.stack(arrays) for arrays in zip(*examples, strict=True))
        state_logits, mask_logits = self.network(self._tensor(planes))
        loss = MASK_WEIGHT * functional.binary_cross_entropy_with_logits(mask_logits, self._tensor(masks))
        if len(self.state_counts):
            self.state_counts += np.bincount(states.ravel(), minlength=len(self.state_counts))
            loss = loss + self._recognition_loss(state_logits, self._tensor(states).unflatten(1, (-1, STRIDE)))
        loss.backward()
        progress = (self.step + 0.5) / self.settings.steps
        self.optimiser.update(self.step, self.settings.learning_rate * min(progress / WARM_UP_SHARE, 1 - progress))
        self.step += 1
        return loss.item()

    def model(self) -> dict[str, Real]:
        return self.network.arrays() | {"state_counts": self.state_counts, "bands": np.array(self.bands)}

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
        right = (1 - LABEL_SMOOTHING) * log_posteriors.gather(-1, states).mean()
        keywords = self._keywords[states]
        words = (log_posteriors.exp() @ self._members + 1e-12).log()
        among_keywords = (words - words[..., 1:].logsumexp(-1, keepdim=True)).gather(-1, keywords)
        right_keyword = (among_keywords * (keywords > 0)).sum() / (keywords > 0).sum().clamp(min=1)
        return -right - LABEL_SMOOTHING * log_posteriors.mean() - KEYWORD_WEIGHT * right_keyword

    def _seed(self, name: object) -> None:
        torch.manual_seed(seeded_rng("network", self.settings.seed, name).integers(2**63))

    def _tensor(self, array: Real | Integers) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)
