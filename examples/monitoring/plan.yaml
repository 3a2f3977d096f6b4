# The same payments, with the chargebacks that have come. The last three weeks' are not all in.
model: {name: payments, path: "model.py:predict", features: [velocity, device_age], threshold: 0.1}
holdout:
  path: payments.parquet
  id: payment
  time: paid_at
  period: week
  segments: [market]
  label: fraud
  labels: {path: chargebacks.csv, absent: 0}
  maturity_days: 21
reference: {path: reference.parquet, label: fraud, features: [velocity, device_age, channel]}
policy: policy.yaml
