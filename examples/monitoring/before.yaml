# Before any chargeback has come. make.py writes the data.
model: {name: payments, path: "model.py:predict", features: [velocity, device_age], threshold: 0.1}
holdout:
  path: payments.parquet
  id: payment
  time: paid_at
  period: week
  segments: [market]
reference: {path: reference.parquet, label: fraud, features: [velocity, device_age, channel]}
policy: policy.yaml
