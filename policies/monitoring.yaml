# Periodic monitoring of a model in use, against its development data.
#
# Every limit is a starting point, not a standard; PSI limits of 0.10 and 0.25 are a trade convention.
# Set roc-auc a little below what the model had when it was validated, and add `approver` and `approved_on`.
#
# The plan needs a `reference`. A requirement that cannot be measured is inconclusive. So:
#   - with no reference, keep only roc-auc and observed-expected;
#   - with scores alone and no features in the two files, remove feature-drift and missing-values.
name: monitoring
version: "1"
description: Has the population moved, and does the model still work on it?
confidence: 0.95
requirements:
  - id: roc-auc
    metric: roc_auc
    at_least: 0.70
    evidence: interval
    min_events: 30
    rationale: The model must still be shown to rank events above non-events.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    evidence: interval
    rationale: The scores must still add up to about the number of events.
  - id: score-drift
    metric: score_psi
    at_most: 0.25
    rationale: Beyond this, the model is being used on a different population.
  - id: score-drift-watch
    metric: score_psi
    at_most: 0.10
    severity: advisory
    rationale: An early sign of a shift, worth explaining.
  - id: alert-volume
    metric: alert_rate_shift
    at_least: 0.5
    at_most: 2
    severity: advisory
    rationale: Alerts that halve or double change the reviewers' load, and PSI can miss it.
  - id: feature-drift
    metric: feature_psi
    at_most: 0.25
    severity: advisory
    rationale: A feature that has moved this far may have changed its meaning.
  - id: missing-values
    metric: missing_share_change
    at_most: 0.05
    severity: advisory
    rationale: A jump in missing values usually means a broken feed.
