"""Name a requirement in plain words, where its policy gives it no title."""

from governance.formatting import limits_text
from governance.record import Finding, MetricInfo
from governance.record.vocabulary import verbatim

# These read correctly with any limits, which take the place of the braces.
_WITH_LIMITS = {
    "recall": "{} of events are caught",
    "precision": "{} of alerts are events",
    "specificity": "{} of non-events pass",
    "alert_rate": "{} of rows raise an alert",
    "amount_recall": "{} of the events’ value is caught",
    "override_rate": "{} of grades are overridden",
    "overlap_share": "{} of rows are also in the reference",
    "latency_p50_ms": "A typical score takes {}",
    "latency_p99_ms": "99 scores in 100 take {}",
    "observed_expected": "Events are {} times the forecast",
    "exposure_observed_expected": "By exposure, events are {} times the forecast",
    "worst_year_observed_expected": "The worst year’s events are {} times the forecast",
    "estimated_recall": "{} of events are expected to be caught",
    "estimated_precision": "{} of alerts are expected to be events",
}
# These hold only for limits that guard against the metric's bad side.
_AIMS = {
    "roc_auc": "The scores rank risk well enough",
    "gini": "The scores rank risk well enough",
    "pr_auc": "The highest risks are mostly events",
    "ks": "A threshold can separate good from bad",
    "estimated_roc_auc": "The ranking is expected to hold",
    "gini_change": "The ranking has held since development",
    "roc_auc_drop_p": "The ranking has held since development",
    "ece": "Forecasts are close to outcomes",
    "brier": "Forecasts are close to outcomes",
    "log_loss": "Forecasts are close to outcomes",
    "calibration_intercept": "The overall level of risk is right",
    "calibration_slope": "Forecasts are spread as widely as the risk",
    "spiegelhalter_p": "Forecasts agree with outcomes",
    "kuiper_p": "Forecasts agree with outcomes",
    "jeffreys_p": "Forecasts cover the events (ECB test)",
    "binomial_p": "Forecasts cover the events (binomial test)",
    "vasicek_p": "PDs cover the events, allowing for the economy",
    "relative_grade_p": "No grade has more than its share of events",
    "heterogeneity_p": "Each grade is riskier than the one before",
    "herfindahl": "Obligors are spread over the grades",
    "false_alert_rate": "False alerts are rare enough",
    "alerts_per_day": "A day’s alerts stay within capacity",
    "net_utility": "The model is worth enough, after costs",
    "missed_amount": "Missed events cost little enough",
    "score_psi": "Scores are steady",
    "feature_psi": "Features are steady",
    "missing_share_change": "Feeds are complete",
    "new_category_share": "New categories are rare",
    "alert_rate_shift": "Alert volume is steady",
    "alert_rate_ratio": "Groups have similar alert rates",
    "approval_ratio": "Groups have similar approval rates",
    "recall_gap": "Groups’ events are caught about equally",
    "false_alert_rate_gap": "Groups get false alerts about equally",
    "observed_expected_ratio": "Forecasts are as good for each group",
    "shared_ids": "Few or no ids are shared with the reference",
    "single_feature_auc": "No feature gives the outcome away",
}


def plain_title(finding: Finding, info: MetricInfo, subject: str, currency: str) -> str:
    """Return a title in general words. `subject` is the metric's name with its parameters."""
    limits = (
        finding.warn if finding.warn and finding.at_least is None and finding.at_most is None else finding
    )
    bound = verbatim(limits_text(limits.at_least, limits.at_most, info.unit, currency))
    wrong_side = {"higher": limits.at_most, "lower": limits.at_least}.get(info.better) is not None
    has_parameters = bool(finding.checks and finding.checks[0].measurement.parameters)
    if not (info.custom or has_parameters):
        if finding.metric in _WITH_LIMITS:
            return _WITH_LIMITS[finding.metric].format(bound)
        if finding.metric in _AIMS and not wrong_side:
            return _AIMS[finding.metric]
    return f"{verbatim(subject)} is {bound}"
