# A periodic review of a credit model, with segments, fairness, drift and a challenger.
model: {name: credit-default, version: "3", path: champion/}
challenger: {name: credit-default-ensemble, version: 4-candidate, path: challenger/}
holdout:
  path: review.parquet
  label: default
  id: ID
  segments:
    - EDUCATION
    - MARRIAGE
    - {column: AGE, bands: [30, 40, 50]}
  columns:
    AGE: {type: integer, min: 18, max: 110, nullable: false}
    LIMIT_BAL: {type: integer, min: 0, nullable: false}
    SEX: {allowed: [female, male]}
fairness: {attribute: SEX, reference_group: male}
reference: {path: development.parquet}
explain: {}
policy: policy.yaml
inventory:
  purpose: Flag card clients who are likely to default next month. An example, not a model in use.
  developer: The governance project
  data_sources: >-
    Yeh, I-C. (2009). Default of Credit Card Clients. UCI Machine Learning Repository.
    https://doi.org/10.24432/C55S3H (CC BY 4.0).
  limitations: >-
    The clients are from one bank in Taiwan in 2005. The review rows are a random 30% of them and not a later
    period, so drift is expected to be nil.
