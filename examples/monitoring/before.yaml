# The last twelve weeks, without their chargebacks. make.py writes the data.
model:
  name: payments
  path: "model.py:predict"
  features: [market, channel, velocity, device_age]
  threshold: 0.2393
holdout:
  path: payments.parquet
  id: payment
  cluster: card
  time: paid_at
  period: week
  window_days: 84
  segments: [market]
  declined: "action = 'decline'"
  propensity: propensity
reference: {path: reference.parquet, label: fraud}
policy: monitoring@3
