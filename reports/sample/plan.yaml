# The demo: a calibrated ensemble, judged on card payments that it has never seen.
model:
  name: card-fraud
  version: "2026.12"
  path: model/
holdout:
  path: holdout.parquet
  label: Class
  amount: Amount
  columns:
    Amount: {type: float, min: 0, nullable: false}
    Time: {type: float, min: 0, nullable: false}
# The data's makers do not state its currency. The cost of a false alert is an assumption.
costs: {false_alert: 50, true_alert: 0, recovery_rate: 1}
policy: fraud-release@2
inventory:
  purpose: Flag card payments for review before they are authorised. An example, not a model in use.
  developer: The governance project
  data_sources: >-
    Contains information from Credit Card Fraud Detection, by Worldline and the Machine Learning Group of the
    Université Libre de Bruxelles, which is made available here under the Open Database License
    (https://opendatacommons.org/licenses/odbl/1-0/).
  limitations: >-
    The payments span two days of September 2013 and were split at random, so nothing shows how the model ages.
    The features are anonymised, so fairness cannot be assessed. A run with the training data as its reference
    finds that 1,786 holdout rows, 3 of them frauds, have the same features as a training row.
