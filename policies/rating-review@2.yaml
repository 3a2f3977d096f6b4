# A periodic review of a rating system in use: grades, each with its PD on a master scale.
#
# Every limit is a starting point, not a standard: the ECB prescribes its tests and no pass marks. Set your own
# before you see the results, and add `approver` and `approved_on`.
#
# It needs model.master_scale and labels. Give it every year that you have, with holdout.time. Only a back-test
# that allows for the economy can be red, and the two of them share a level of 5%. A requirement that has only
# `warn` is amber at worst.
name: rating-review@2
version: "2"
description: Back-tests of the PDs' level and of each grade that allow for the economy, with the ECB's beside them.
purpose: review
confidence: 0.95
requirements:
  - id: level
    title: PDs cover the defaults, allowing for the economy
    metric: vasicek_p
    at_least: 0.025
    rationale: The portfolio must not have more defaults than its PDs and a bad economy can explain.
  - id: grades
    title: No grade has more than its share of defaults
    metric: relative_grade_p
    segment: grade
    at_least: 0.025
    rationale: Whatever the economy did, no grade may have clearly more than its share of the defaults.
  - id: ecb-portfolio
    title: The portfolio passes the ECB's test of PDs
    metric: jeffreys_p
    warn: {at_least: 0.05}
    rationale: The ECB's test takes defaults as independent, so a miss may be a bad economy or bad PDs.
  - id: ecb-grades
    title: Each grade passes the ECB's test of PDs
    metric: jeffreys_p
    segment: grade
    warn: {at_least: 0.01}
    rationale: The same holds for each grade. The limit is lower, because a long scale has many tests.
  - id: bad-year
    title: No year is far worse than forecast
    metric: worst_year_observed_expected
    warn: {at_most: 1.5}
    rationale: One year cannot tell a bad economy from bad PDs, so a year far above its forecast is watched.
  - id: conservatism
    title: PDs are not far too cautious
    metric: observed_expected
    warn: {at_least: 0.5}
    rationale: PDs that are clearly over twice the defaults are prudent, but misprice loans unless the years were good.
  - id: gini
    title: The grades rank risk well enough
    metric: gini
    at_least: 0.30
    warn: {at_least: 0.40}
    min_events: 20
    rationale: The grades must tell good obligors from bad ones. Under 20 defaults are too few to say.
  - id: concentration
    title: Obligors are spread over the grades
    metric: herfindahl
    warn: {at_most: 0.50}
    rationale: Above this, a scale of 16 grades is used as if it had fewer than 4.

  # With overrides
  # - {id: overrides, metric: override_rate, warn: {at_most: 0.10}}
  # With holdout.exposure
  # - {id: exposure, metric: exposure_observed_expected, warn: {at_most: 1.25}}
  # With enough defaults to tell every grade from the next
  # - {id: grades-differ, metric: heterogeneity_p, warn: {at_most: 0.05}}
  # With a reference
  # - {id: stability, metric: score_psi, at_most: 0.25, warn: {at_most: 0.10}}
  # With a reference that has labels
  # - {id: gini-change, metric: gini_change, at_least: -0.10, warn: {at_least: -0.05}}
  # - {id: ranking-holds, metric: roc_auc_drop_p, warn: {at_least: 0.05}}
  # With fairness and a cut-off
  # - {id: approvals, metric: approval_ratio, warn: {at_least: 0.80}}
