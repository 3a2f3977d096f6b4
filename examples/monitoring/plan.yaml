# The same weeks, with the chargebacks that have come. The older rows show how long they take.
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
  label: fraud
  labels: {path: chargebacks.csv, absent: 0, arrived: arrived_at}
  maturity_days: 90
reference: {path: reference.parquet, label: fraud}
policy: monitoring@3
