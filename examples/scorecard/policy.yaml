# The ready policy rating-review, with the requirements that overrides, an exposure, a reference and fairness allow.
name: retail-rating-review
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
  - id: overrides
    title: Analysts seldom overrule the scorecard
    metric: override_rate
    warn: {at_most: 0.10}
    rationale: If analysts often overrule the scorecard, it lacks something that they know.
  - id: exposure
    title: Large loans default as forecast
    metric: exposure_observed_expected
    warn: {at_most: 1.25}
    rationale: Provisions follow exposure, so large loans should not default clearly more than forecast.
  - id: stability
    title: The mix of borrowers is steady
    metric: score_psi
    at_most: 0.25
    warn: {at_most: 0.10}
    rationale: The borrowers must still be spread over the grades much as at development.
  - id: gini-change
    title: The ranking has held since development
    metric: gini_change
    at_least: -0.10
    warn: {at_least: -0.05}
    rationale: A loss of ten points of Gini calls for a new scorecard.
  - id: approvals
    title: Age groups have similar approval rates
    metric: approval_ratio
    warn: {at_least: 0.80}
    rationale: No age group should be approved less than four fifths as often as the middle one.
