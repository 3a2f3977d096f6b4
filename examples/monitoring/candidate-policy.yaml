name: replace-the-model
requirements:
  - {id: catches-more, metric: recall_gain_at_budget, parameters: {alert_rate: 0.02}, at_least: 0}
