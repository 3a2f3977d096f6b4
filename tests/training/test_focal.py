import math

import pytest
import torch

from governance.training.focal import focal_loss


@pytest.mark.parametrize("gamma", [0, 0.25, 0.5, 1, 2, 5])
def test_gradients_are_finite_on_saturated_logits(gamma):
    logits = torch.tensor([100.0, -100.0, 100.0, -100.0], requires_grad=True)
    focal_loss(logits, torch.tensor([True, True, False, False]), 0.8, gamma).backward()
    # A row that is certain and right has no gradient. One that is certain and wrong has ∓α_t, over 4 rows.
    assert logits.grad.tolist() == pytest.approx([0, -0.8 / 4, 0.2 / 4, 0], abs=1e-7)


def test_without_focus_or_weighting_it_is_half_the_cross_entropy():
    logits, events = torch.linspace(-8, 8, 33), torch.arange(33) % 3 == 0
    expected = torch.nn.functional.binary_cross_entropy_with_logits(logits, events.float()) / 2
    assert focal_loss(logits, events, 0.5, 0).item() == pytest.approx(expected.item())


def test_two_rows_worked_by_hand():
    logits = torch.full((2,), math.log(3))  # A probability of 0.75.
    expected = (-0.8 * 0.25**2 * math.log(0.75) - 0.2 * 0.75**2 * math.log(0.25)) / 2
    assert focal_loss(logits, torch.tensor([True, False]), 0.8, 2).item() == pytest.approx(expected)
