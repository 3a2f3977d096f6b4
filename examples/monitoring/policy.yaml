name: weekly-monitoring
purpose: review
requirements:
  - {id: scores, metric: score_psi, at_most: 0.25}
  - {id: feeds-by-week, metric: missing_share_change, segment: paid_at, at_most: 0.05}
  - {id: expected-ranking, metric: estimated_roc_auc, at_least: 0.9, severity: advisory}
  - {id: ranking, metric: roc_auc, at_least: 0.9, severity: advisory}
  - {id: level, metric: observed_expected, at_least: 0.8, at_most: 1.1}
