name: replace-the-model
requirements:
  - id: catches-more
    title: With the same number of alerts, it catches more fraud than the model in use
    metric: recall_gain_at_budget
    parameters: {alert_rate: 0.02}
    at_least: 0
