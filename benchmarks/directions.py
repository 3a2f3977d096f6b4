"""How often `explain.expect` blocks a model whose feature is right, and one whose feature is reversed.

Each seed draws a world, trains one kind of model on it, and tests the feature on new rows.

    python benchmarks/directions.py --first-seed 5000
"""

import argparse
from collections import defaultdict

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from xgboost import XGBClassifier

from governance.analyses.explain.directions import measure_direction
from governance.analyses.explain.explainer import Explainer
from governance.analyses.explain.samples import WeightedSample
from governance.engine.aliases import WEIGHT
from governance.engine.scorer import Scorer
from governance.models import wrap_model
from governance.plan import ModelSpec

FEATURES = tuple(f"x{place}" for place in range(6))
HOLDOUT_ROWS = 3_000
MODELS = {
    "logistic regression": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "regression on five bins": lambda: make_pipeline(
        KBinsDiscretizer(5, strategy="quantile", quantile_method="linear"), LogisticRegression()
    ),
    "XGBoost, defaults": lambda: XGBClassifier(n_jobs=1),
    "XGBoost, 40 shallow trees": lambda: XGBClassifier(
        n_estimators=40, max_depth=2, learning_rate=0.2, n_jobs=1
    ),
    "LightGBM, 50 trees": lambda: LGBMClassifier(n_estimators=50, n_jobs=1, verbose=-1),
    "random forest": lambda: RandomForestClassifier(20, min_samples_leaf=20, max_samples=0.4, random_state=0),
}
EFFECTS = {
    "right": lambda z: z[:, 0],
    "reversed": lambda z: -z[:, 0],
    "reversed in its top third": lambda z: -1.5 * np.abs(z[:, 0] - 0.43),
    "reversed for a third of the rows": lambda z: np.where(z[:, 5] > 0.43, -1, 1) * z[:, 0],
}


def world(seed, effect):
    """Draw skewed, counted and bounded features. The effect is 0.3 to 1 log-odds a standard deviation."""
    random = np.random.default_rng(seed)
    rows = random.integers(4_000, 12_000) + HOLDOUT_ROWS
    z = random.standard_normal((rows, 6)) * 0.87 + random.standard_normal((rows, 1)) * 0.5
    others = random.uniform(-0.8, 0.8, 4) @ z[:, 1:5].T + 0.3 * z[:, 1] * z[:, 2]
    log_odds = random.uniform(0.3, 1) * effect(z) + others
    labels = random.random(rows) < expit(log_odds - log_odds.mean() + random.uniform(-3.6, -1.7))
    forms = (np.asarray, lambda x: np.exp(0.7 * x), lambda x: np.floor(3 * np.exp(0.6 * x)), expit)
    return np.column_stack([forms[random.integers(4)](column) for column in z.T]), labels


def blocks(estimator, matrix, seed):
    spec = ModelSpec(features=FEATURES)
    scorer = Scorer("model", spec, {}, wrap_model(estimator, spec))
    rows = pl.DataFrame(matrix, list(scorer.needs), orient="row").with_columns(pl.lit(1.0).alias(WEIGHT))
    sample = WeightedSample(rows.with_columns(scorer.score(rows)))
    explainer = Explainer(scorer, scorer.model, scorer.features(rows), seed)
    reversal = measure_direction(explainer, sample, "x0", "riskier", 0.95)[0].reversal
    return bool(reversal and reversal.is_clear)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--cases", nargs="+", choices=EFFECTS, default=list(EFFECTS))
    arguments = parser.parse_args()
    for case in arguments.cases:
        results = defaultdict(list)
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.models):
            kind, (matrix, labels) = list(MODELS)[seed % len(MODELS)], world(seed, EFFECTS[case])
            estimator = MODELS[kind]().fit(matrix[HOLDOUT_ROWS:], labels[HOLDOUT_ROWS:])
            results[kind].append(blocks(estimator, matrix[:HOLDOUT_ROWS], seed))
        print(f"{case}: {sum(map(sum, results.values()))} of {arguments.models} blocked")
        for kind, blocked in results.items():
            print(f"  {kind}: {sum(blocked)} of {len(blocked)}", flush=True)


if __name__ == "__main__":
    main()
