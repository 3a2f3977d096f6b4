# The ready credit-review policy, extended to segments, fairness, drift and a challenger.
# Every limit is a starting point, not a standard.
name: credit-periodic-review
version: "1"
description: The model must still rank and add up, for every kind of client, on an unchanged population.
requirements:
  - id: roc-auc
    title: The scores rank risk well enough
    metric: roc_auc
    at_least: 0.70
    evidence: interval
    min_events: 100
  - id: observed-expected
    title: Defaults are close to the forecast
    metric: observed_expected
    at_least: 0.80
    at_most: 1.25
    evidence: interval
  - id: calibration-slope
    title: PDs are spread as widely as the risk
    metric: calibration_slope
    at_least: 0.80
    at_most: 1.25
    evidence: interval
  - id: every-age-band
    title: The scores rank risk in every age band
    metric: roc_auc
    segment: AGE
    at_least: 0.65
    evidence: interval
    rationale: A good average must not hide an age band that the model cannot rank.
  - id: every-education
    title: Defaults are as forecast at every level of education
    metric: observed_expected
    segment: EDUCATION
    at_least: 0.80
    at_most: 1.25
    severity: advisory
    rationale: Provisions are reported by level of education.
  - id: alert-rates
    title: Women and men are declined about equally often
    metric: alert_rate_ratio
    at_least: 0.80
    at_most: 1.25
    severity: advisory
    rationale: A wider gap between women and men needs an explanation.
  - id: recall-gap
    title: Defaults by women and men are caught about equally
    metric: recall_gap
    at_least: -0.10
    at_most: 0.10
    evidence: interval
    rationale: Women and men who default should be flagged about equally often.
  - id: score-drift
    title: Scores are steady
    metric: score_psi
    at_most: 0.25
  - id: feature-drift
    title: Features are steady
    metric: feature_psi
    at_most: 0.25
    severity: advisory
  - id: shared-clients
    title: No client was used in development
    metric: shared_ids
    at_most: 0
  - id: overlap
    title: Few rows match the development data
    metric: overlap_share
    at_most: 0.01
  - id: challenger
    title: The challenger is not much better
    metric: roc_auc_gain
    at_most: 0.02
    evidence: interval
    severity: advisory
    rationale: If the challenger could be this much better, plan to replace the model.
