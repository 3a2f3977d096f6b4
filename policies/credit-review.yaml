# A review of a credit-default model, where about 2% to 25% of accounts default.
#
# Every limit is a starting point, not a standard. Set your own from your portfolio and risk appetite,
# before you see the results, and add `approver` and `approved_on`.
#
# It needs only scores and labels. The comments at the end show what to add for a fuller plan.
name: credit-review
version: "1"
description: Ranking and calibration that must be shown with 95% confidence.
confidence: 0.95
requirements:
  - id: roc-auc
    metric: roc_auc
    at_least: 0.70
    evidence: interval
    min_events: 100
    rationale: A Gini of 0.40 is the least that justifies pricing or declining by score.
  - id: ks
    metric: ks
    at_least: 0.30
    evidence: interval
    rationale: Some cut-off must separate good accounts from bad ones clearly.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.80
    at_most: 1.25
    evidence: interval
    rationale: Provisions add the scores up, so their sum must be near the number of defaults.
  - id: calibration-slope
    metric: calibration_slope
    at_least: 0.80
    at_most: 1.25
    evidence: interval
    rationale: Scores must be neither too extreme nor too timid.
  - id: ece
    metric: ece
    at_most: 0.02
    severity: advisory
    rationale: Within each tenth of the score range, default rates should be near the scores.
  - id: calibration-shape
    metric: kuiper_p
    at_least: 0.01
    severity: advisory
    rationale: No range of scores should be clearly off. On a very large holdout, even a small gap is flagged.

  # With holdout.segments: [region]
  # - {id: every-region, metric: roc_auc, segment: region, at_least: 0.65, evidence: interval}
  # With fairness
  # - {id: alert-rates, metric: alert_rate_ratio, at_least: 0.80, at_most: 1.25, severity: advisory}
  # With a reference
  # - {id: score-drift, metric: score_psi, at_most: 0.25}
  # With a challenger
  # - {id: challenger, metric: roc_auc_gain, at_most: 0.02, evidence: interval, severity: advisory}
