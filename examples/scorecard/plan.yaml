# The review of a scorecard and its grades over seven years. make.py made the loans up.
model:
  name: personal-loans
  version: "3"
  score: points
  scale: {base_points: 600, base_odds: 50, points_to_double: 20}
  grade: grade
  master_scale: master_scale.csv
  threshold: 565
holdout:
  path: review.parquet
  id: borrower
  time: year
  period: year
  label: default
  exposure: ead
  segments: [{column: age, bands: [30, 60]}]
fairness: {attribute: age, reference_group: 30 to under 60}
reference: {path: development.parquet, features: [limit_used, months_in_arrears, months_on_book, ead]}
inventory:
  purpose: Rates personal-loan borrowers, and decides on their applications for a top-up.
policy: policy.yaml
