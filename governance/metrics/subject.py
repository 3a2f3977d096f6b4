"""Everything that a metric may be measured from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from governance.stats.distribution import Distribution
from governance.stats.intervals import Undefined
from governance.stats.sums import Count
from governance.stats.tally import Tally


@dataclass(frozen=True)
class Absent:
    """An input that the plan asks for and these rows cannot give. Its metrics have no value."""

    reason: str


@dataclass(frozen=True)
class Subject:
    """The inputs that metrics are measured from, by name. One that is None or left out is not in the plan."""

    inputs: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        tally: Tally,
        unlabelled: Distribution | None = None,
        *,
        confidence: float = 0.95,
        seed: int = 0,
        **inputs: object,
    ) -> "Subject":
        return cls(
            {"tally": tally, "unlabelled": unlabelled, "confidence": confidence, "seed": seed} | inputs
        )

    def with_(self, **inputs: object) -> "Subject":
        return Subject({**self.inputs, **inputs})

    def at_threshold(self, name: str) -> "Subject":
        """Move the alerts to a further threshold, in every input that has this method too."""
        moving = {key: value for key, value in self.inputs.items() if hasattr(value, "at_threshold")}
        return self.with_(**{key: value.at_threshold(name) for key, value in moving.items()})

    def get(self, name: str) -> Any:
        """Return an input as it was given: None if it is not in the plan, and perhaps `Absent`."""
        return self.tally.events.amounts if name == "amounts" else self.inputs.get(name)

    def __getitem__(self, name: str) -> Any:
        """Return an input, or raise `Undefined` if it is absent."""
        value = DERIVED[name](self) if name in DERIVED else self.get(name)
        if isinstance(value, Absent):
            raise Undefined(value.reason)
        return value

    @property
    def tally(self) -> Tally:
        tally: Tally = self.inputs["tally"]
        return tally

    @property
    def tally_so_far(self) -> Tally:
        """The tally with any young rows that the metrics use, for the checks that look at labels."""
        tally: Tally = (self.get("so_far") or self).tally
        return tally

    @property
    def confidence(self) -> float:
        return float(self.inputs["confidence"])

    @property
    def distribution(self) -> Distribution:
        """The score distribution of every row, labelled or not."""
        if isinstance(every_row := self.get("every_row"), Distribution):
            return every_row
        labelled, unlabelled = self.tally.distribution, self.get("unlabelled")
        return labelled + unlabelled if unlabelled else labelled

    @property
    def alerts(self) -> tuple[Count, Count]:
        """The alerts and the rest, among every row."""
        tally, whole = self.tally, self.distribution
        if whole.rows > tally.rows or self.get("every_row"):
            alerts, rest = whole.split(tally.threshold)
            return alerts.stepping(whole.whole.scale), rest.stepping(whole.whole.scale)
        return tally.confusion.alerts, tally.confusion.quiet


DERIVED: dict[str, Callable[[Subject], object]] = {
    "subject": lambda subject: subject,
    "distribution": lambda subject: subject.distribution,
    "alerts": lambda subject: subject.alerts,
    "confusion": lambda subject: subject.tally.confusion,
    "grid": lambda subject: subject.tally.grid,
}
ALWAYS = {*DERIVED, "tally", "confidence", "seed"}

NEEDS = {
    "amounts": "holdout.amount",
    "costs": "costs",
    "table": "a holdout file",
    "timing": "a model to time (model.path)",
    "reference_group": "fairness",
    "challenger": "challenger or baseline",
    "drift": "reference",
    "overlap": "a reference that shares features with the holdout",
    "without_overlap": "a reference that shares features with the holdout",
    "shared_ids": "holdout.id and a reference with that column",
    "period_overlap": "holdout.time and a reference with that column",
    "single_features": "reference or explain, and features",
    "probes": "explain",
}
"""What a plan must give to have each input. A metric that asks for another says so with `requires`."""

WITHOUT_LABELS = {
    *("confidence", "seed", "distribution", "alerts", "reference_group"),
    *("table", "timing", "drift", "overlap", "shared_ids", "period_overlap"),
}
"""A metric that asks for these alone needs no labels, unless it says so."""
