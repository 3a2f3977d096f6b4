"""The focal-loss network member."""

import math
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import safetensors.numpy
import torch

from governance.models.base import Scores
from governance.models.bundle.encoding import Matrix
from governance.models.bundle.members import Scaling
from governance.training.fitted import LabelArray
from governance.training.focal import focal_loss
from governance.training.parameters import NetworkParameters

_SCORED_AT_ONCE = 16_384


class FittedNetwork:
    """A trained network. It has its own random generator, because torch's global one is shared by threads."""

    def __init__(
        self,
        parameters: NetworkParameters,
        matrix: Matrix,
        labels: LabelArray,
        weights: Scores | None,
        seed: int,
    ) -> None:
        self._random = torch.Generator().manual_seed(seed)
        self.scaling = _fit_scaling(matrix)
        inputs = self._inputs(matrix)
        self.layers = [self._layer(*shape) for shape in pairwise([inputs.shape[1], *parameters.hidden, 1])]
        shares = None if weights is None else torch.tensor(weights / weights.mean(), dtype=torch.float32)
        self._fit(parameters, inputs, torch.tensor(labels), shares)

    def margins(self, matrix: Matrix) -> Scores:
        with torch.inference_mode():
            starts = range(0, len(matrix), _SCORED_AT_ONCE)
            parts = [self._forward(self._inputs(matrix[at : at + _SCORED_AT_ONCE])) for at in starts]
            return np.asarray(torch.cat(parts).numpy(), np.float64)

    def stored(self) -> bytes:
        tensors = asdict(self.scaling)
        for depth, (weight, bias) in enumerate(self.layers):
            tensors[f"layers.{depth}.weight"] = weight.detach().numpy()
            tensors[f"layers.{depth}.bias"] = bias.detach().numpy()
        return safetensors.numpy.save(tensors)

    def _inputs(self, matrix: Matrix) -> torch.Tensor:
        return torch.tensor(self.scaling.apply(matrix), dtype=torch.float32)

    def _layer(self, inputs: int, outputs: int) -> tuple[torch.Tensor, torch.Tensor]:
        bound = inputs**-0.5
        weight = torch.empty(outputs, inputs).uniform_(-bound, bound, generator=self._random)
        return weight.requires_grad_(), torch.zeros(outputs, requires_grad=True)

    def _forward(self, values: torch.Tensor, dropout: float = 0) -> torch.Tensor:
        for weight, bias in self.layers[:-1]:
            values = torch.nn.functional.linear(values, weight, bias).relu()
            if dropout:
                values = (
                    values * (torch.rand(values.shape, generator=self._random) >= dropout) / (1 - dropout)
                )
        return torch.nn.functional.linear(values, *self.layers[-1])[:, 0]

    def _fit(
        self,
        parameters: NetworkParameters,
        inputs: torch.Tensor,
        events: torch.Tensor,
        weights: torch.Tensor | None,
    ) -> None:
        batch_size = min(parameters.batch_size or min(max(len(inputs) // 100, 32), 2048), len(inputs))
        batches = math.ceil(len(inputs) / batch_size)
        optimiser = torch.optim.AdamW(
            [tensor for layer in self.layers for tensor in layer],
            lr=parameters.learning_rate,
            weight_decay=parameters.weight_decay,
            fused=True,
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, parameters.epochs * batches)
        for _ in range(parameters.epochs):
            for rows in torch.randperm(len(inputs), generator=self._random).tensor_split(batches):
                logits = self._forward(inputs[rows], parameters.dropout)
                optimiser.zero_grad()
                shares = None if weights is None else weights[rows]
                loss = focal_loss(logits, events[rows], parameters.alpha, parameters.gamma, shares)
                torch.autograd.backward(loss)
                optimiser.step()
                schedule.step()


def _fit_scaling(matrix: Matrix) -> Scaling:
    """Centre on the median and divide by the interquartile range, which outliers do not move."""
    centre, spread = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
    for place, column in enumerate(matrix.T):
        present = column[~np.isnan(column)].astype(np.float64)
        if len(present):
            low, centre[place], high = np.quantile(present, [0.25, 0.5, 0.75])
            spread[place] = (high - low) or 2 * present.std() or 1
    return Scaling(centre, spread, np.flatnonzero(np.isnan(matrix).any(axis=0)).astype(np.int64))
