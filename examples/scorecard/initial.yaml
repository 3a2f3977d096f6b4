# The initial validation of the scorecard's next version, from its points table. make_card.py made the card.
model:
  name: personal-loans
  version: "4"
  path: card.csv
  scale: {base_points: 600, base_odds: 50, points_to_double: 20}
  threshold: 565
  logged_score: served
holdout: {path: trial.parquet, label: default}
reference: {path: development.parquet}
samples:
  Next year: {path: review.parquet, where: year = 2019}
explain:
  expect: {limit_used: riskier, months_in_arrears: riskier, months_on_book: safer}
policy: initial-policy.yaml
