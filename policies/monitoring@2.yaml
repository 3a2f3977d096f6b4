# Periodic monitoring of a model in use, against its development data. It can pass before any label arrives.
#
# Every limit is a starting point, not a standard; PSI limits of 0.10 and 0.25 are a trade convention.
# Set roc-auc a little below what the model had when it was validated, and add `approver` and `approved_on`.
#
# The plan needs a `reference`. An advisory requirement that cannot be measured is a condition. So:
#   - with no threshold, remove alert-volume; with a score that only ranks, observed-expected;
#   - with scores alone and no features in the two files, remove feature-drift and missing-values.
name: monitoring@2
version: "2"
description: Has the population moved, and does the model still work on it?
confidence: 0.95
requirements:
  - id: score-drift
    metric: score_psi
    at_most: 0.25
    warn: {at_most: 0.10}
    rationale: Beyond 0.25, the model is being used on a different population. Beyond 0.10, a shift needs explaining.
  - id: alert-volume
    metric: alert_rate_shift
    at_least: 0.5
    at_most: 2
    evidence: not_rejected
    severity: advisory
    rationale: A share of rows beyond the threshold that halves or doubles changes the workload, and PSI can miss it.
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

  # Outcomes. A clear failure blocks. Until there are enough labels to tell, each is a condition.
  - id: roc-auc
    metric: roc_auc
    at_least: 0.70
    evidence: not_rejected
    min_events: 50
    if_inconclusive: advisory
    rationale: The model must not be shown to have lost its ranking.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    evidence: not_rejected
    min_events: 50
    if_inconclusive: advisory
    rationale: The scores must not be shown to miss the number of events by more than a factor of 1.5.
