# The model in use: small trees that do not see the client's sex or payment amounts.
data:
  path: development.parquet
  label: default
  exclude: [ID, SEX, PAY_AMT1, PAY_AMT2, PAY_AMT3, PAY_AMT4, PAY_AMT5, PAY_AMT6]
members:
  - xgboost: {n_estimators: 120, max_depth: 2, learning_rate: 0.08}
seed: 0
