# A review of a credit-default model, where about 2% to 25% of accounts default.
#
# Every limit is a starting point, not a standard. Set your own from your portfolio and risk appetite,
# before you see the results, and add `approver` and `approved_on`. Each is the size of an error that matters,
# so it suits 1,500 rows as well as a million. `governance power` says whether your holdout is large enough.
#
# It needs only scores and labels. If the score is not a probability, keep only the first three requirements.
name: credit-review@2
version: "2"
description: Floors on ranking and calibration that must be shown with 95% confidence, and closer targets.
confidence: 0.95
requirements:
  - id: roc-auc
    metric: roc_auc
    at_least: 0.70
    rationale: A Gini of 0.40 is the least that justifies pricing or declining by score.
  - id: roc-auc-floor
    metric: roc_auc
    at_least: 0.65
    evidence: interval
    min_events: 50
    rationale: Even after allowing for a lucky sample, the Gini must be 0.30.
  - id: ks
    metric: ks
    at_least: 0.25
    severity: advisory
    rationale: Some cut-off should separate good accounts from bad ones clearly.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    evidence: interval
    rationale: Provisions add the PDs up, so their sum must be shown to be within a factor of 1.5 of the defaults.
  - id: observed-expected-target
    metric: observed_expected
    at_least: 0.80
    at_most: 1.25
    severity: advisory
    rationale: The economy alone can move one year's defaults this far, but the gap should be explained.
  - id: calibration-level
    metric: calibration_intercept
    at_least: -0.6
    at_most: 0.6
    evidence: interval
    rationale: The odds must be shown to be right within a factor of 1.8. Where many default, the sum can hide that.
  - id: calibration-slope
    metric: calibration_slope
    at_least: 0.80
    at_most: 1.25
    evidence: not_rejected
    rationale: PDs must not be clearly too extreme or too timid.
  - id: ece
    metric: ece
    at_most: 0.02
    evidence: not_rejected
    severity: advisory
    rationale: Over the tenths of the PD range, default rates should not be clearly more than 2 points from the PDs.

  # With holdout.segments: [region]
  # - {id: every-region, metric: roc_auc, segment: region, at_least: 0.70, evidence: not_rejected}
  # With fairness and a cut-off
  # - {id: approvals, metric: approval_ratio, at_least: 0.80, severity: advisory}
  # With a reference
  # - {id: score-drift, metric: score_psi, at_most: 0.25, warn: {at_most: 0.10}}
  # With a challenger
  # - {id: challenger, metric: roc_auc_gain, at_most: 0.02, evidence: not_rejected, severity: advisory}
