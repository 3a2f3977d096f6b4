"""The sections on contributions, directions and reasons, and on feature importance and stability."""

from statistics import NormalDist

from markupsafe import Markup

from governance.formatting import figure, listed
from governance.record.explain import EffectBand, ExpectedDirection, FeatureEffect, ReasonCount
from governance.report.sections.base import Presenter, leading_features
from governance.report.wording import clipped

FEATURES, GROUPS = 10, 4
_WIDTH, _HEIGHT = 120, 24


class ExplainPresenter(Presenter):
    def shown_features(self) -> list[str]:
        """Return the features that matter most, by permutation importance."""
        return leading_features(self._find.by_feature("importance"))

    @property
    def _features(self) -> list[FeatureEffect]:
        return self._record.explain.features if self._record.explain else []

    @property
    def _reasons(self) -> list[ReasonCount]:
        return self._record.explain.reasons if self._record.explain else []

    @property
    def leading(self) -> list[FeatureEffect]:
        """The features that contribute most."""
        return self._features[:FEATURES]

    @property
    def riskier(self) -> int:
        """The sign of a contribution that raises the risk."""
        return -1 if self._record.model.scale and self._record.model.scale.safer else 1

    def shape(self, feature: FeatureEffect) -> Markup:
        """Draw a bar for each band, upwards where it is riskier. Each feature has its own scale."""
        reach = feature.size and max((abs(band.contribution) for band in feature.shape), default=0)
        if not reach:
            return Markup()
        middle, step = _HEIGHT / 2, _WIDTH / max(len(feature.shape), 6)
        shapes = [f'<path d="M0 {middle:g}H{_WIDTH}" stroke="{self._colours.rule}"/>']
        for place, band in enumerate(feature.shape):
            top = middle - self.riskier * band.contribution / reach * (middle - 1)
            fill = "#fff" if band.kind in ("missing", "other") else self._colours.accent
            shapes.append(
                f'<path d="M{place * step + 1:.1f} {middle:g}V{top:.1f}h{step - 2:.1f}V{middle:g}Z" '
                f'fill="{fill}" stroke="{self._colours.accent}" stroke-width=".5"/>'
            )
        opening = f'<svg class="gauge" viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-hidden="true">'
        return Markup(f"{opening}{''.join(shapes)}</svg>")

    def riskiest(self, feature: FeatureEffect) -> str:
        """Name the band with the riskiest contribution."""
        if not feature.size or len(feature.shape) < 2:
            return "–"
        return _band_name(max(feature.shape, key=lambda band: self.riskier * band.contribution))

    def total_shift(self) -> float:
        return sum(feature.shift or 0 for feature in self._features)

    def shifted(self) -> str:
        """List the three largest shifts that chance cannot explain. The features share the confidence."""
        z = -NormalDist().inv_cdf((1 - self._record.policy.confidence) / 2 / len(self._features))
        least = 0.01 * sum(feature.size for feature in self._features)
        clear = [
            feature
            for feature in self._features
            if abs(feature.shift or 0) > max(z * (feature.shift_standard_error or 0), least)
        ]
        clear.sort(key=lambda feature: -abs(feature.shift or 0))
        named = [f"{clipped(feature.name, 40, 12)} ({self.signed(feature.shift)})" for feature in clear[:3]]
        return listed(named) if named else ""

    def directions(self) -> list[ExpectedDirection]:
        """Return ten expectations, led by those that are broken or untested."""

        def rank(direction: ExpectedDirection) -> tuple[bool, bool, bool]:
            reversal = direction.reversal
            return not (reversal and reversal.is_clear), direction.rows > 0, reversal is None

        return sorted(self._record.explain.directions if self._record.explain else [], key=rank)[:FEATURES]

    def reasons(self) -> list[ReasonCount]:
        return [count for count in self._reasons if count.column is None][:FEATURES]

    def groups(self) -> dict[str, list[ReasonCount]]:
        """For each fairness attribute, one count of each of its groups with the most alerts."""
        groups: dict[str, dict[str | None, ReasonCount]] = {}
        for count in sorted(self._reasons, key=lambda count: -count.alerts):
            if count.column is not None:
                groups.setdefault(count.column, {}).setdefault(count.group, count)
        return {column: list(counts.values())[:GROUPS] for column, counts in groups.items()}

    def group_columns(self, groups: list[ReasonCount]) -> list[tuple[str, int, str]]:
        names = (f"{clipped(self._say.group(count.group), 30, 8)} ({count.alerts:,})" for count in groups)
        return [(name, 68 // len(groups), "n") for name in names]

    def shares_by_group(self, feature: str, groups: list[ReasonCount]) -> list[str]:
        shares = {
            (count.column, count.group): count.share for count in self._reasons if count.feature == feature
        }
        return [figure(shares.get((group.column, group.group), 0), "share") for group in groups]

    @staticmethod
    def signed(value: float | None) -> str:
        return ("+" if value and value > 0 else "") + figure(value and round(value, 9), "number")

    @staticmethod
    def value(number: float) -> str:
        """Word a feature's value, which the record holds already rounded."""
        return f"{number:,.10g}".replace("-", "−")


def _band_name(band: EffectBand) -> str:
    if band.kind != "range":
        return clipped(band.category, 30, 8) if band.category else band.kind
    low, high = (
        None if edge is None else ExplainPresenter.value(edge) for edge in (band.at_least, band.below)
    )
    if low and high:
        return f"{low} to under {high}"
    return f"{low} and over" if low else f"under {high}" if high else "any value"
