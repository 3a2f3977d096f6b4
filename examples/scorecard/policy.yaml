# The ready policy rating-review, with the requirements that an exposure, a reference and fairness allow.
name: retail-rating-review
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
  - id: exposure
    metric: exposure_observed_expected
    at_most: 1.25
    evidence: not_rejected
    rationale: Provisions follow exposure, so large loans must not default clearly more than forecast.
  - id: stability
    metric: score_psi
    at_most: 0.25
    warn: {at_most: 0.10}
    rationale: The borrowers must still be spread over the grades much as at development.
  - id: gini-change
    metric: gini_change
    at_least: -0.10
    evidence: estimate
    warn: {at_least: -0.05}
    rationale: A loss of ten points of Gini calls for a new scorecard.
  - id: ranking-holds
    metric: roc_auc_drop_p
    at_least: 0.05
    severity: advisory
    rationale: A fall in ranking that chance does not explain should be looked into.
  - id: approvals
    metric: approval_ratio
    at_least: 0.80
    severity: advisory
    rationale: No age group should be approved less than four fifths as often as the middle one.
