# May the candidate replace the model in use? It is judged on the payments whose chargebacks have all come.
model:
  name: candidate
  path: "model.py:candidate"
  features: [market, channel, distance, device_age]
  threshold: 0.2073
baseline:
  name: payments
  path: "model.py:predict"
  features: [market, channel, velocity, device_age]
  threshold: 0.2393
holdout:
  path: payments.parquet
  id: payment
  cluster: card
  time: paid_at
  where: "paid_at < '2026-01-05'"
  declined: "action = 'decline'"
  propensity: propensity
  label: fraud
  labels: {path: chargebacks.csv, absent: 0}
policy: candidate-policy.yaml
