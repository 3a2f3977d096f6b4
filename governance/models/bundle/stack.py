"""From the members' margins to one calibrated probability."""

import math
from collections.abc import Mapping

from pydantic import Field

from governance.models.base import Scores, ViewName
from governance.models.bundle.members import MEMBERS, MemberName
from governance.models.calibration import probability
from governance.record.base import Stored

Margins = Mapping[MemberName, Scores]


class MetaModel(Stored):
    """A logistic regression on the members' margins, at the prevalence that they were trained on."""

    weights: dict[MemberName, float] = Field(min_length=1)
    intercept: float

    def margins(self, members: Margins) -> Scores:
        first, *others = (weight * members[name] for name, weight in self.weights.items())
        return sum(others, first + self.intercept)


class Stack(Stored):
    """The meta-model, then the downsampling correction, then Platt scaling."""

    meta_model: MetaModel
    negative_sampling_rate: float = Field(gt=0, le=1)
    platt_slope: float = Field(gt=0)
    platt_intercept: float

    def calibrated(self, ensemble: Scores) -> Scores:
        """Return the final log-odds, given the meta-model's."""
        return self.platt_slope * self._corrected(ensemble) + self.platt_intercept

    def margins(self, members: Margins) -> Scores:
        return self.calibrated(self.meta_model.margins(members))

    def views(self, members: Margins) -> dict[ViewName, Scores]:
        ensemble = self.meta_model.margins(members)
        views: dict[ViewName, Scores] = {
            ("member", MEMBERS[name].title): self._corrected(margins) for name, margins in members.items()
        }
        if self.negative_sampling_rate < 1:
            views["stage", "Before the downsampling correction"] = ensemble
            views["stage", "After the correction, before Platt scaling"] = self._corrected(ensemble)
        else:
            views["stage", "Before Platt scaling"] = ensemble
        return {name: probability(margins) for name, margins in views.items()}

    def _corrected(self, margins: Scores) -> Scores:
        return margins + math.log(self.negative_sampling_rate)
