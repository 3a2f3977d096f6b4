name: weekly-monitoring
requirements:
  - {id: scores, metric: score_psi, at_most: 0.25}
  - {id: feeds-by-week, metric: missing_share_change, segment: paid_at, at_most: 0.05}
  - {id: features-by-market, metric: feature_psi, segment: market, at_most: 0.25, evidence: not_rejected}
  - {id: expected-ranking, metric: estimated_roc_auc, at_least: 0.8, severity: advisory}
  - {id: ranking, metric: roc_auc, at_least: 0.8, severity: advisory}
