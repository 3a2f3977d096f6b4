"""Convert a model's output to its score: the probability of an event, or points."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from governance.columns import LABEL_PAIRS, LETTER_PAIRS, spell
from governance.models.base import Scores
from governance.models.contributions import Link, Units
from governance.models.request import Request

OutputScale = Literal["probability", "margin", "points"]
"""Points are any one number a row that the plan gives a scale to."""

_DIGITS = dict.fromkeys(LABEL_PAIRS, "1") | dict.fromkeys(LABEL_PAIRS.values(), "0")
_SUM_TOLERANCE = 1e-3
_ROUNDING = 1e-4
"""How far the votes of thousands of trees, added as 32-bit floats, may stray past 0 or 1."""


def scale_of(request: Request, own: OutputScale | None, what: str) -> OutputScale:
    """Return the scale of the model's output. Unless the model declares a probability, the plan must say."""
    if not request.spec.is_probability:
        return _scale_under_a_plans(request, own, what)
    stated, key = request.spec.output, request.key("output")
    if own == "points":
        raise request.refusal(
            f"is {what}, which gives no probabilities of classes. To judge how it ranks, set "
            f"{request.key('scale')} to {{higher_is: riskier}} or {{higher_is: safer}}.",
            "scale",
        )
    if own is None and stated is None:
        raise request.refusal(
            f"is {what}, so its output may not be a probability. Set {key} to 'probability' if it is one, "
            f"or to 'margin' if it is log-odds. For points or a rank, set {request.key('scale')}.",
            "output",
        )
    if own == "margin" and stated != "margin":
        raise request.refusal(
            f"is {what}, which gives margins, not probabilities. "
            f"If they are log-odds, set {key} to 'margin'. If they only rank, set {request.key('scale')}.",
            "output",
        )
    if own == "probability" and stated == "margin":
        raise request.refusal(f"is {what}, which gives probabilities, but {key} says 'margin'. Remove {key}.")
    return stated or "probability"


def _scale_under_a_plans(request: Request, own: OutputScale | None, what: str) -> OutputScale:
    """Return the output's scale when the plan gives a scale or a master scale.

    A classifier's score rises with the event's probability, so it can serve only as a rank of risk.
    """
    scale = request.spec.scale
    key = request.key("scale" if scale else "master_scale")
    request.refuse_keys(f"a score that has {key}", "output")
    if own is None or own == "points":
        request.refuse_keys(f"a score that has {key}", "event_class")
        return "points"
    if scale is None or scale.safer:
        raise request.refusal(
            f"is {what}, whose score rises with the chance of an event, but {key} is for points that are "
            "safer when higher. Remove it. "
            f"If the event is the other class, set {request.key('event_class')}."
        )
    return own


class Output:
    """Picks the event's score from one value a row, or from one for each class."""

    def __init__(self, request: Request, scale: OutputScale, classes: Sequence[object] | None = None) -> None:
        self._request = request
        self._scale = scale
        self._classes = None if classes is None or scale == "points" else [spell(name) for name in classes]
        self._event = None if self._classes is None else _event_index(request, self._classes)
        # A classifier's own probabilities may all be 0 or 1, as a single tree's are.
        self._may_be_classes = classes is None and request.spec.output != "probability"

    def __call__(self, returned: object, rows: int) -> Scores:
        values = self._table(returned, rows)
        width = values.shape[1]
        if self._scale == "points" or (self._scale == "margin" and not self._request.spec.is_probability):
            if width > 1:
                raise self._request.refusal(
                    f"gave {width} values a row, but a score with a scale is one number. Make it give one."
                )
            return 0.0 - values[:, 0] if self._event == 0 else values[:, 0]
        event = self._event_among(width)
        if self._may_be_classes:
            self._refuse_classes(values)
        if self._scale == "margin":
            values = values.clip(-1e30, 1e30)  # An infinite margin is a probability of 0 or 1.
            logits = np.column_stack([np.zeros(rows), values]) if width == 1 else values
            return np.asarray(np.exp(logits[:, event] - np.logaddexp.reduce(logits, axis=1)))
        if values.min() >= -_ROUNDING and values.max() <= 1 + _ROUNDING:
            values = values.clip(0, 1)
        if width == 1:
            return values[:, 0] if event == 1 else 1 - values[:, 0]
        if (np.abs(values.sum(axis=1) - 1) > _SUM_TOLERANCE).any():
            raise self._request.refusal(
                f"gave {width} values a row that do not add up to 1, so they are not probabilities of "
                f"classes. Make it give those or, for logits, set {self._request.key('output')} to 'margin'."
            )
        return np.ascontiguousarray(values[:, event])

    def units_of_sum(self, link: Link | None) -> Units | None:
        """Return what `sign` times a model's raw sum is. None if neither the score nor its log-odds."""
        if link is None or len(self._classes or ()) > 2:
            return None
        if link == "logit":
            return "log_odds"
        if self._scale == "probability":
            return None
        return "log_odds" if self._request.spec.is_probability else "score"

    @property
    def sign(self) -> int:
        """-1 where the event is the first class, because a raw sum is the second's."""
        return -1 if self._event == 0 else 1

    def event_threshold(self, threshold: float, label: object = None) -> float:
        """Restate a cut on the probability of `label` (by default the second class) as one on the event's."""
        place = 1 if label is None else _find(spell(label), self._classes or ())
        return threshold if place == self._event else 1 - threshold

    def _table(self, returned: object, rows: int) -> NDArray[np.float64]:
        remedy = "Make it return one score for each row."
        with self._request.blaming("gave something that is not an array of numbers", remedy):
            values: NDArray[Any] = np.asarray(returned)
            if values.ndim not in (1, 2) or len(values) != rows or not values.size:
                got = f"an array of shape {values.shape}" if values.ndim else f"a {type(returned).__name__}"
                raise self._request.refusal(f"gave {got} for {rows:,} rows. {remedy}")
            if values.dtype.kind not in ("fOiu" if self._scale == "points" else "fO"):
                raise self._request.refusal(
                    f"gave classes or whole numbers ({values.dtype}), not probabilities. "
                    "Make it return what predict_proba does, not what predict does. "
                    f"Points must be numbers, and need {self._request.key('scale')}."
                )
            return values.astype(np.float64).reshape(rows, -1)

    def _event_among(self, width: int) -> int:
        if self._classes is not None and self._event is not None:
            if max(width, 2) != len(self._classes):
                raise self._request.refusal(
                    f"has {len(self._classes)} classes but gave {width} values a row. Export it again."
                )
            return self._event
        if width == 1 and self._request.spec.event_class is None:
            return 1
        return _event_index(self._request, [str(place) for place in range(max(width, 2))])

    def _refuse_classes(self, values: NDArray[np.float64]) -> None:
        zeros, ones = values == 0, values == 1
        if not (zeros | ones).all():
            self._may_be_classes = False
        elif zeros[:, -1].any() and ones[:, -1].any():
            raise self._request.refusal(
                "gave only 0 and 1, which look like predicted classes. Make it return probabilities or, "
                f"if that is what they are, set {self._request.key('output')} to 'probability'."
            )


def _event_index(request: Request, classes: Sequence[str]) -> int:
    stated, key = request.spec.event_class, request.key("event_class")
    listed = ", ".join(classes[:20]) + (", …" if len(classes) > 20 else "")
    if len(classes) < 2:
        raise request.refusal(f"knows only the class {listed}. Train it on events and non-events.")
    if stated is not None:
        if (index := _find(stated, classes)) is None:
            raise request.refusal(f"has no class '{stated}'. Set {key} to one of: {listed}.")
        return index
    if len(classes) == 2:
        if request.positive is not None and (index := _find(request.positive, classes)) is not None:
            return index
        plain = [_plain(name) for name in classes]
        if set(plain) in ({"0", "1"}, {"-1", "1"}):
            return plain.index("1")
        for event, other in LETTER_PAIRS.items():
            if set(plain) == {event, other} and request.positive is None:
                return plain.index(event)
    raise request.refusal(
        f"has {len(classes)} classes ({listed}). Set {key} to the one that is an event.", "event_class"
    )


def _find(name: str, classes: Sequence[str]) -> int | None:
    if name in classes:
        return classes.index(name)
    plain = [_plain(known) for known in classes]
    return plain.index(_plain(name)) if plain.count(_plain(name)) == 1 else None


def _plain(name: str) -> str:
    folded = name.strip().casefold().removesuffix(".0")
    return _DIGITS.get(folded, folded)
