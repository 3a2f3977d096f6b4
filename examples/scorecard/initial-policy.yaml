name: retail-scorecard-approval
version: "1"
requirements:
  - id: gini
    title: The points rank risk well enough
    metric: gini
    at_least: 0.25
    rationale: The points must tell good borrowers from bad ones on a year that they were not built on.
  - id: information
    title: The main characteristic still predicts default
    metric: information_value
    parameters: {feature: limit_used}
    warn: {at_least: 0.05}
    rationale: The characteristic with the widest range of points must still carry information.
  - id: stability
    title: The mix of borrowers is steady
    metric: score_psi
    at_most: 0.25
    rationale: The borrowers must be spread over the points much as at development.
