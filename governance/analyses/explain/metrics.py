"""What drives the model, and how it copes with noisy or missing features. All on a seeded sample."""

from dataclasses import dataclass, replace

from governance.analyses.challenger.metrics import changed_events, pr_auc_gain
from governance.metrics.registry import metric
from governance.stats.intervals import Estimate, Undefined, rate
from governance.stats.paired import Pair


@dataclass(frozen=True)
class Probes:
    """The model on a sample, paired with itself after a change to the features."""

    permuted: dict[str, Pair]
    blanked: dict[str, Pair | None]
    """None where the model failed without the feature."""
    noisy: Pair | None

    def at_threshold(self, name: str) -> "Probes":
        return replace(self, noisy=self.noisy and self.noisy.at_threshold(name))


@metric(
    "Permutation importance", "number", "neither", bounds=(-1, 1), per_feature=True, grows_with_events=False
)
def importance(probes: Probes, confidence: float) -> dict[str, Estimate]:
    """The drop in PR-AUC when a feature takes another row's value. By default, the largest."""
    return {name: pr_auc_gain(pair, confidence).negated() for name, pair in probes.permuted.items()}


@metric(
    "Drop with a feature missing",
    "number",
    "lower",
    bounds=(-1, 1),
    per_feature=True,
    grows_with_events=False,
)
def missing_feature_drop(probes: Probes, confidence: float) -> dict[str, Estimate]:
    """The drop in PR-AUC when a feature is missing on every row, if the model allows that.

    By default, the largest.
    """
    failed = Estimate(None, reason="The model gives no score when it is missing.")
    return {
        name: pr_auc_gain(pair, confidence).negated() if pair else failed
        for name, pair in probes.blanked.items()
    }


def _noisy(probes: Probes) -> Pair:
    if probes.noisy is None:
        raise Undefined("The model has no continuous feature to add noise to.")
    return probes.noisy


@metric("Drop under noise", "number", "lower", bounds=(-1, 1), grows_with_events=False)
def noise_drop(probes: Probes, confidence: float) -> Estimate:
    """The drop in PR-AUC when noise is added to every continuous feature."""
    return pr_auc_gain(_noisy(probes), confidence).negated()


@metric("Alerts changed by noise", "share", "lower", needs_threshold=True, grows_with_events=False)
def noise_alert_change(probes: Probes, confidence: float) -> Estimate:
    """Of the rows that are alerts with or without the noise, the share that are alerts in only one of the
    two.
    """
    pair = _noisy(probes)
    gained, lost = changed_events(pair)
    dropped, alerts = lost + pair.false_alerts_removed, pair.first.confusion.alerts
    changed = dropped + gained + pair.false_alerts_added
    return rate(changed, alerts.without(dropped), confidence, "There are no alerts.")


@metric(
    "Share of the contributions",
    "share",
    "neither",
    per_feature=True,
    needs_labels=False,
    grows_with_events=False,
    has_interval=True,
    requires="explain",
)
def contribution_share(feature_shares: dict[str, Estimate]) -> dict[str, Estimate]:
    """A feature's mean absolute contribution, as a share of all the features'. By default, the largest."""
    return feature_shares


@metric(
    "Rows with a wrong direction",
    "share",
    "lower",
    per_feature=True,
    needs_labels=False,
    grows_with_events=False,
    has_interval=True,
    requires="explain.expect",
)
def direction_violations(wrong_way_shares: dict[str, Estimate]) -> dict[str, Estimate]:
    """The share of rows whose score first moves against `explain.expect` when the feature alone is changed.

    By default, the largest.
    """
    return wrong_way_shares


@metric(
    "Fidelity of the reasons",
    "share",
    "higher",
    needs_labels=False,
    grows_with_events=False,
    has_interval=True,
    requires="explain",
)
def reason_fidelity(fidelity: Estimate) -> Estimate:
    """The share of alerts whose risk falls more without their top reasons than without as many other
    features.
    """
    return fidelity
