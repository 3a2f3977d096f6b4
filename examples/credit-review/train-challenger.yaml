# The candidate: deeper trees and a network, which see the payment amounts too.
data:
  path: development.parquet
  label: default
  exclude: [ID, SEX]
members:
  - xgboost: {n_estimators: 200, max_depth: 4}
  - focal_network
seed: 0
