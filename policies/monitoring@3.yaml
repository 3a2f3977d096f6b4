# A weekly review of a model in use. It calls for action only on what is clear, large and current:
#   clear    the whole interval misses the limit, with the confidence shared among a year of weekly runs;
#   large    the limits are wide. A smaller change is a matter to watch;
#   current  only the latest period is judged or, for outcomes, the latest whose labels are due.
#
# It needs no editing for a plan's columns, and leaves out what the plan cannot measure. Drift needs a `reference`.
# Every limit is a starting point, not a standard; PSI limits of 0.10 and 0.25 are a trade convention.
# Set the ranking limit a little below what the model had when it was validated, and `looks` to the runs in a year.
name: monitoring@3
version: "3"
description: Does the model in use need action?
purpose: review
confidence: 0.95
looks: 52
requirements:
  # All rows together. These see a change that is spread over segments too small to show it.
  - id: missing-values
    title: Feeds are complete
    metric: missing_share_change
    at_most: 0.10
    warn: {at_most: 0.05}
    each: period
    latest: 1
    optional: true
    rationale: A jump in missing values usually means a broken feed.
  - id: alert-volume
    title: Alert volume is steady
    metric: alert_rate_shift
    at_least: 0.5
    at_most: 2
    each: period
    latest: 1
    optional: true
    rationale: A share of rows beyond the threshold that halves or doubles changes the workload, and PSI can miss it.
  - id: score-drift
    title: Scores are steady
    metric: score_psi
    at_most: 0.25
    warn: {at_most: 0.10}
    each: period
    latest: 1
    optional: true
    rationale: Beyond 0.25, the model is being used on a different population. Beyond 0.10, a shift needs explaining.
  - id: feature-drift
    title: Features are steady
    metric: feature_psi
    at_most: 0.25
    severity: advisory
    each: period
    latest: 1
    optional: true
    rationale: A feature that has moved this far may have changed its meaning.

  # Each segment, against its own rows in the reference.
  - id: segment-missing-values
    title: Feeds are complete in each segment
    metric: missing_share_change
    at_most: 0.10
    warn: {at_most: 0.05}
    each: [segment, period]
    latest: 1
    optional: true
    rationale: A feed that dies in one market hardly shows in all rows together.
  - id: segment-alert-volume
    title: Alert volume is steady in each segment
    metric: alert_rate_shift
    at_least: 0.5
    at_most: 2
    each: [segment, period]
    latest: 1
    optional: true
    rationale: One market's customers can be stopped in droves while the total looks usual.
  - id: segment-score-drift
    title: Scores are steady in each segment
    metric: score_psi
    at_most: 0.25
    warn: {at_most: 0.10}
    each: [segment, period]
    latest: 1
    optional: true
    rationale: It sees a feed that is stuck on one value, if that matters to the scores.
  - id: segment-feature-drift
    title: Features are steady in each segment
    metric: feature_psi
    at_most: 0.25
    severity: advisory
    each: [segment, period]
    latest: 1
    optional: true
    rationale: It names the feature behind a change in a segment's scores.

  # Outcomes. Labels that are not yet due are no condition.
  - id: roc-auc
    title: The scores still rank
    metric: roc_auc
    at_least: 0.70
    each: period
    latest: 1
    optional: true
    rationale: The model must not be shown to have lost its ranking.
  - id: observed-expected
    title: Events are as the scores expect
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    each: period
    latest: 1
    optional: true
    rationale: The scores must not be shown to miss the number of events by more than a factor of 1.5.
  - id: unseen-events
    title: Low scores are still safe
    metric: observed_expected
    parameters: {lowest: 0.5}
    at_most: 2
    each: period
    latest: 1
    optional: true
    rationale: A new kind of event that the model cannot see shows first among the low scores.
  - id: segment-observed-expected
    title: Events are as the scores expect in each segment
    metric: observed_expected
    at_most: 2
    each: [segment, period]
    latest: 1
    optional: true
    rationale: An attack often begins in one market.
