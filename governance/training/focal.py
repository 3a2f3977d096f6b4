"""Binary focal loss (Lin and others, 2017)."""

import torch
from torch.nn.functional import logsigmoid


def focal_loss(
    logits: torch.Tensor,
    events: torch.Tensor,
    alpha: float,
    gamma: float,
    row_weights: torch.Tensor | None = None,
) -> torch.Tensor:
    """Return the mean of −α_t (1 − p_t)^γ log p_t, where p_t is the probability of the true class.

    The power is taken in log space: for γ < 1 the direct form has no gradient once p_t rounds to 1.
    """
    towards_truth = torch.where(events, logits, -logits)
    weight = torch.where(events, alpha, 1 - alpha)
    if row_weights is not None:
        weight = weight * row_weights
    return -(weight * torch.exp(gamma * logsigmoid(-towards_truth)) * logsigmoid(towards_truth)).mean()
