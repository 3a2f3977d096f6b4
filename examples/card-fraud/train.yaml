# Trains model/. docs/training.md shows how to make train.parquet from the public data set.
# The members and their parameters were chosen by benchmarks/select_ensemble.py, which never sees the holdout.
data:
  path: train.parquet
  label: Class
  amount: Amount
  exclude: [Time]  # seconds since the first payment: it would mean nothing on another day
members:
  - xgboost
  - focal_network: {alpha: 0.8, gamma: 2, hidden: [256], dropout: 0, weight_decay: 0.1, epochs: 30}
  - random_forest: {splitter: random, max_features: 0.5, min_samples_leaf: 3, max_depth: 12}
negative_sampling_rate: 0.4
folds: 5
seed: 0
costs: {false_alert: 50}
