# A release gate for a card-fraud model, where about 1 to 5 payments in 1,000 are frauds.
#
# Every limit is a starting point, not a standard. Set your own from your losses, your review
# capacity and your time budget, before you see the results, and add `approver` and `approved_on`.
# `governance power` says whether your holdout is large enough for them.
#
# A requirement that cannot be measured is inconclusive, and blocks the release. So:
#   - with no model to time (model.score), remove latency-p50 and latency-p99;
#   - with no holdout.amount, remove net-utility and amount-recall; with no costs, net-utility.
name: fraud-release@2
version: "2"
description: Floors that must be shown with 95% confidence, and targets that are advisory.
confidence: 0.95
requirements:
  # Detection. A floor must hold for the whole interval, so a lucky holdout cannot pass it.
  - id: recall
    metric: recall
    at_least: 0.60
    evidence: interval
    min_events: 30
    rationale: The model must be shown to catch clearly more frauds than it misses.
  - id: precision
    metric: precision
    at_least: 0.50
    evidence: interval
    rationale: Reviewers stop trusting a queue in which most alerts are false.
  - id: specificity
    metric: specificity
    at_least: 0.999
    evidence: interval
    rationale: No more than 1 genuine payment in 1,000 may be stopped.
  - id: pr-auc
    metric: pr_auc
    at_least: 0.60
    evidence: interval
    rationale: The ranking must stay useful if the threshold is moved later.

  # Calibration. ECE alone is nearly blind to rare events, so the others do the work.
  # Keep the ECE limit below your event rate, which is what a model that scores every row 0 gets.
  - id: ece
    metric: ece
    at_most: 0.001
    evidence: not_rejected
    rationale: Averaged over all payments, scores must not be clearly more than 0.1 points from the fraud rate.
  - id: calibration-level
    metric: calibration_intercept
    at_least: -1.1
    at_most: 1.1
    evidence: interval
    rationale: The odds must be shown to be right within a factor of 3. Uncorrected downsampling fails here.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    evidence: interval
    rationale: Loss forecasts add the scores up, so their sum must be near the number of frauds.
  - id: calibration-slope
    metric: calibration_slope
    at_least: 0.67
    at_most: 1.5
    evidence: not_rejected
    severity: advisory
    rationale: Scores should not be clearly too extreme or too timid.

  # Money.
  - id: net-utility
    metric: net_utility
    at_least: 0
    evidence: interval
    rationale: The model must be shown to save more than its alerts cost.

  # Speed, on the machine that runs the gate.
  - id: latency-p50
    metric: latency_p50_ms
    at_most: 10
    rationale: Scoring is one step of an authorisation that the customer waits for.
  - id: latency-p99
    metric: latency_p99_ms
    at_most: 50
    rationale: A slow score must not time the authorisation out.

  # Targets. Missing one is a condition of the release, to be watched afterwards.
  - id: recall-target
    metric: recall
    at_least: 0.75
    severity: advisory
    rationale: The aim is to catch three frauds in four.
  - id: amount-recall
    metric: amount_recall
    at_least: 0.50
    severity: advisory
    rationale: Catching many small frauds is little use if the large ones get through.
