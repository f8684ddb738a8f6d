"""Muon for the hidden layers' matrices, and Adam for the rest.

PyTorch's own Muon always works in bfloat16, which many processors only emulate, and takes no convolutions.
"""

import torch
from torch import Tensor

from binaural_asr.models.neural.network import Network

MOMENTUM = 0.9
SQUARES_MOMENTUM = 0.99
ADAM_RMS = 0.2
"""The size of a typical Adam update. Muon's are scaled to it, so that one learning rate serves both."""


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by a quintic Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Optimiser:
    def __init__(self, network: Network, weight_decay: float, precision: torch.dtype) -> None:
        self.weights, self.weight_decay, self.precision = dict(network.named_parameters()), weight_decay, precision
        self.moments = {
            f"{name}.{moment}": torch.zeros_like(weight)
            for name, weight in self.weights.items()
            for moment in ("mean", "square")
        }

    @torch.no_grad()
    def update(self, step: int, learning_rate: float) -> None:
        """Use up the gradients of this step, counted from 0."""
        for name, weight in self.weights.items():
            if (gradient := weight.grad) is None:
                continue
            mean = self.moments[f"{name}.mean"].lerp_(gradient, 1 - MOMENTUM)
            if weight.ndim > 1 and "head" not in name:
                matrix = gradient.lerp(mean, MOMENTUM).flatten(1).to(self.precision)
                change = orthogonalised(matrix).reshape(weight.shape) * (ADAM_RMS * max(matrix.shape) ** 0.5)
            else:
                square = self.moments[f"{name}.square"].lerp_(gradient**2, 1 - SQUARES_MOMENTUM)
                spread = (square / (1 - SQUARES_MOMENTUM ** (step + 1))).sqrt() + 1e-8
                change = mean / (1 - MOMENTUM ** (step + 1)) / spread
            if weight.ndim > 1:
                weight.mul_(1 - learning_rate * self.weight_decay)
            weight.sub_(change, alpha=learning_rate)
            weight.grad = None
