# A periodic review of a rating system: grades, each with its PD on a master scale.
#
# Every limit is a starting point, not a standard: the ECB prescribes the tests and no pass marks. Set your own
# before you see the results, and add `approver` and `approved_on`.
#
# It needs model.master_scale and labels. Each grade is a test of its own, so a correct system has a red grade
# up to about once in 100 for each grade. On a long scale, divide the two limits of `grades` to allow for that.
name: rating-review
version: "1"
description: A back-test of each grade and of the portfolio, with floors on ranking and on the level of the PDs.
confidence: 0.95
requirements:
  - id: grades
    metric: jeffreys_p
    segment: grade
    at_least: 0.01
    warn: {at_least: 0.05}
    rationale: No grade may have clearly more defaults than its PD allows.
  - id: portfolio
    metric: jeffreys_p
    at_least: 0.01
    warn: {at_least: 0.05}
    rationale: Nor may the portfolio, where small misses in many grades add up.
  - id: level
    metric: observed_expected
    at_most: 1.5
    evidence: interval
    rationale: A small sample passes any back-test, so defaults must be shown to be within 1.5 times the forecast.
  - id: conservatism
    metric: observed_expected
    at_least: 0.67
    evidence: not_rejected
    severity: advisory
    rationale: PDs that are clearly far too high are prudent, but they misprice loans and should be explained.
  - id: gini
    metric: gini
    at_least: 0.30
    evidence: interval
    min_events: 20
    rationale: Even after allowing for a lucky sample, the grades must tell good obligors from bad ones.
  - id: gini-target
    metric: gini
    at_least: 0.40
    severity: advisory
    rationale: Less than this hardly justifies pricing or declining by grade.
  - id: concentration
    metric: herfindahl
    at_most: 0.50
    severity: advisory
    rationale: Above this, a scale of 16 grades is used as if it had fewer than 4.

  # With holdout.exposure
  # - {id: exposure, metric: exposure_observed_expected, at_most: 1.25, evidence: not_rejected}
  # With a reference
  # - {id: stability, metric: score_psi, at_most: 0.25, warn: {at_most: 0.10}}
  # With a reference that has labels
  # - {id: gini-change, metric: gini_change, at_least: -0.10, warn: {at_least: -0.05}}
  # - {id: ranking-holds, metric: roc_auc_drop_p, at_least: 0.05, severity: advisory}
  # With fairness and a cut-off
  # - {id: approvals, metric: approval_ratio, at_least: 0.80, severity: advisory}
