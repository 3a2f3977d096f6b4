"""Records that strain the report, made through `validate` from seeded synthetic tables."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
from PIL import Image, ImageDraw
from scipy.special import expit

import governance

WORDS = "general"
HOSTILE = "<img src=x onerror=1>{{7*7}}{%x%}$\\frac{a}{b}$|**b**[l](u)[red]&lt;</style>]]>\x1b[2J\u202e"
POLISH = "Współczynnik przeterminowanych zobowiązań gospodarstwa domowego"
GREEK = "Μέσο υπόλοιπο ληξιπρόθεσμων οφειλών τελευταίου εξαμήνου"
JAPANESE = "過去十二か月間における海外加盟店での高額取引の平均回数"


def _save(path, tree):
    """JSON is YAML."""
    path.write_text(json.dumps(tree, ensure_ascii=True, indent=1, default=str), encoding="utf-8")
    return path


def _validate(folder, plan, policy, waivers=()):
    plan = plan | {"policy": _save(folder / "policy.yaml", policy).name}
    if plan["model"]["name"] != "loans":
        plan["report"] = {"words": WORDS} | plan.get("report", {})
    if waivers:
        plan["waivers"] = _save(folder / "waivers.yaml", {"waivers": waivers}).name
    return governance.validate(_save(folder / "plan.yaml", plan))


def _waiver(requirement, reason, worst, **changes):
    terms = {"model_version": "2.1", "approver": "Head of Model Risk", "expires": "2099-06-30"}
    return {"requirement": requirement, "reason": reason, "worst_value": worst} | terms | changes


def _logo(folder):
    logo = Image.new("RGBA", (240, 240))
    ImageDraw.Draw(logo).regular_polygon((120, 120, 116), 6, fill="#00695c")
    logo.save(folder / "logo.png")
    return "logo.png"


def _scored(rows, seed=0):
    random = np.random.default_rng(seed)
    risk = expit(random.normal(-7, 2.8, rows))
    return pl.DataFrame(
        {
            "fraud": (random.random(rows) < risk).astype(int),
            "score": risk,
            "amount": random.lognormal(4.5, 1, rows).round(2),
            "channel": random.choice(["online", "shop", "phone"], rows, p=[0.5, 0.45, 0.05]),
        }
    )


def plain(folder, table=None, **holdout):
    """The least plan, with one requirement."""
    (_scored(3000) if table is None else table).write_parquet(folder / "holdout.parquet")
    plan = {
        "model": {"name": "plain", "score": "score", "threshold": 0.1},
        "holdout": {"path": "holdout.parquet", "label": "fraud", **holdout},
    }
    return _validate(folder, plan, {"requirements": [{"id": "recall", "metric": "recall", "at_least": 0.2}]})


def waiver(folder):
    """A no-go with one waiver applied and one expired, corrected scores, rows set aside and a firm's look."""
    table = _scored(12_000)
    inflated = pl.col("score") / (pl.col("score") + 0.2 * (1 - pl.col("score")))
    broken = (pl.int_range(pl.len()) < 6) & (pl.col("fraud") == 0)
    table = table.with_columns(inflated, amount=pl.when(broken).then(-1.0).otherwise("amount"))
    table.write_csv(folder / "holdout.csv")
    plan = {
        "model": {
            "name": "payments-screen",
            "version": "2.1",
            "score": "score",
            "threshold": 0.15,
            "negative_sampling_rate": 0.2,
        },
        "holdout": {
            "path": "holdout.csv",
            "label": "fraud",
            "amount": "amount",
            "segments": ["channel"],
            "columns": {"amount": {"min": 0}},
            "max_bad_share": 0.001,
        },
        "costs": {"currency": "EUR", "false_alert": 15},
        "inventory": {"purpose": "Holds suspect payments for review.", "owner": "Head of Fraud"},
        "report": {"organisation": "Example Bank", "logo": _logo(folder), "colour": "#00695c"},
    }
    requirements = [
        {"id": "catch-rate", "metric": "recall", "at_least": 0.7, "rationale": "The rules caught 70%."},
        {"id": "alert-quality", "metric": "precision", "at_least": 0.6},
        {"id": "ranking", "metric": "roc_auc", "at_least": 0.85, "evidence": "interval"},
        {
            "id": "bias",
            "metric": "observed_expected",
            "at_least": 0.9,
            "at_most": 1.1,
            "evidence": "interval",
        },
        {"id": "calibration", "metric": "ece", "at_most": 0.02},
        {"id": "worth", "metric": "net_utility", "at_least": 0},
        {"id": "channels", "metric": "recall", "at_least": 0.4, "segment": "channel", "severity": "advisory"},
    ]
    policy = {"name": "payments-release", "version": "3", "requirements": requirements}
    policy |= {"approver": "Model Risk Committee", "approved_on": "2026-03-02"}
    waivers = [
        _waiver("catch-rate", "The old rules keep running beside the model until it is retrained.", 0.3),
        _waiver("alert-quality", "Extra reviewers were hired for the launch.", 0.1, expires="2020-01-31"),
    ]
    return _validate(folder, plan, policy, waivers)


def hostile(folder):
    """Markup, template syntax, maths and control characters wherever a user's text can go."""
    table = _scored(3000).with_columns(pl.col("channel").replace("phone", HOSTILE))
    table.rename({"channel": HOSTILE}).write_parquet(folder / "holdout.parquet")
    plan = {
        "model": {"name": HOSTILE, "version": "2.1", "score": "score", "threshold": 0.1},
        "holdout": {"path": "holdout.parquet", "label": "fraud", "amount": "amount", "segments": [HOSTILE]},
        "costs": {"currency": "$x^2$<b>円", "false_alert": 15},
        "inventory": {"purpose": HOSTILE},
        "report": {"organisation": HOSTILE, "logo": _logo(folder)},
    }
    requirements = [
        {"id": HOSTILE, "metric": "recall", "at_least": 0.99, "rationale": HOSTILE},
        {"id": "each", "metric": "recall", "at_least": 0.99, "segment": HOSTILE},
    ]
    policy = {"name": HOSTILE, "requirements": requirements}
    return _validate(folder, plan, policy, [_waiver(HOSTILE, HOSTILE, 0.0)])


def _wide(random, rows, features, regions, shift):
    x = random.normal(size=(rows, len(features))).astype(np.float32)
    x[:, 3] += shift
    margin = 1.6 * x[:, 0] - 1.2 * x[:, 1] + 0.8 * x[:, 2] - 3.2
    start = date(2025, 1, 1) + timedelta(365 if shift else 0)
    return pl.DataFrame(x, schema=features).with_columns(
        default=pl.Series((random.random(rows) < expit(margin)).astype(int)),
        challenger=pl.Series(expit(margin + random.normal(0, 0.3, rows))),
        amount=pl.Series(random.lognormal(10, 1, rows).round(2)),
        booked=pl.Series([start + timedelta(int(days)) for days in random.integers(0, 330, rows)]),
        **{
            POLISH: pl.Series(random.choice(regions, rows)),
            GREEK: pl.Series(random.choice(["Γυναίκες", "Άνδρες", "Δεν δηλώθηκε"], rows)),
        },
    )


def huge(folder):
    """60 requirements, 40 segments and 200 features, with long names in Polish, Greek and Japanese."""
    import xgboost

    random, names = np.random.default_rng(0), (POLISH, GREEK, JAPANESE)
    features = [f"{names[n % 3].replace(' ', '_')}_{n}" for n in range(200)]
    regions = [f"{names[n % 3]} {n}" for n in range(40)]
    reference, holdout = (_wide(random, 4000, features, regions, shift) for shift in (0, 0.6))
    reference.write_parquet(folder / "reference.parquet")
    pl.concat([holdout, reference.head(25).with_columns(booked=date(2026, 6, 1))]).write_parquet(
        folder / "holdout.parquet"
    )
    rows = xgboost.DMatrix(reference[features].to_numpy(), reference["default"], feature_names=features)
    settings = {"objective": "binary:logistic", "max_depth": 3, "nthread": 1, "max_bin": 32}
    xgboost.train(settings, rows, 20).save_model(folder / "model.json")
    plan = {
        "model": {"name": f"{POLISH} {JAPANESE}", "version": "2.1", "path": "model.json", "threshold": 0.3},
        "challenger": {"name": GREEK, "score": "challenger", "threshold": 0.3},
        "holdout": {
            "path": "holdout.parquet",
            "label": "default",
            "amount": "amount",
            "time": "booked",
            "segments": [POLISH],
        },
        "reference": {"path": "reference.parquet"},
        "fairness": {"attribute": GREEK, "reference_group": "Άνδρες"},
        "explain": {"rows": 100},
        "costs": {"currency": "PLN", "false_alert": 2500},
        "inventory": {"purpose": " ".join([GREEK] * 6), "limitations": JAPANESE * 8},
        "report": {
            "organisation": "Spółdzielcza Kasa Oszczędnościowo-Kredytowa Przykład",
            "colour": "#ffd200",
        },
    }
    metrics = ["recall", "precision", "pr_auc", "roc_auc", "f1", "ks"]
    requirements = [
        {
            "id": f"{names[n % 3]} {n}",
            "metric": metrics[n % 6],
            "at_least": round(0.2 + n / 120, 3),
            "evidence": "interval" if n % 4 else "estimate",
            "severity": "blocking" if n % 5 else "advisory",
            "rationale": names[(n + 1) % 3],
        }
        for n in range(56)
    ] + [
        {"id": "regions", "metric": "recall", "at_least": 0.4, "segment": POLISH, "min_events": 10},
        {"id": "months", "metric": "recall", "at_least": 0.35, "segment": "booked"},
        {"id": "drift", "metric": "feature_psi", "at_most": 0.1},
        {"id": "worth", "metric": "net_utility", "at_least": 1_000_000, "evidence": "interval"},
    ]
    policy = {"name": GREEK, "version": "12", "requirements": requirements}
    return _validate(folder, plan, policy, [_waiver("drift", JAPANESE * 5, 0.9)])


def many(folder):
    """500 segment values, 36 months and 300 features, with limits that most segments and months miss."""
    random = np.random.default_rng(1)
    features = [f"feature_{n}" for n in range(300)]
    for name, rows in (("reference", 600), ("holdout", 6000)):
        risk = expit(random.normal(-2, 1.5, rows))
        x = random.normal(size=(rows, 300)).astype(np.float32)
        x[random.random(x.shape) < random.random(300) / 10] = np.nan
        pl.DataFrame(x, schema=features, nan_to_null=True).with_columns(
            bad=pl.Series((random.random(rows) < risk).astype(int)),
            score=pl.Series(risk),
            shop=pl.Series([f"shop {n % 500}" for n in range(rows)]),
            booked=pl.Series([date(2023 + n % 36 // 12, n % 12 + 1, 5) for n in range(rows)]),
        ).write_parquet(folder / f"{name}.parquet")
    plan = {
        "model": {"name": "many", "score": "score", "threshold": 0.3, "features": features},
        "holdout": {"path": "holdout.parquet", "label": "bad", "time": "booked", "segments": ["shop"]},
        "reference": {"path": "reference.parquet"},
    }
    requirements = [
        {"id": "shops", "metric": "recall", "at_least": 0.9, "segment": "shop", "min_events": 2},
        {"id": "months", "metric": "precision", "at_least": 0.9, "segment": "booked"},
    ]
    return _validate(folder, plan, {"requirements": requirements})


def _book(rows=4000, seed=2):
    """Loans whose scorecard understates the risk of its two worst grades."""
    random = np.random.default_rng(seed)
    points = random.normal(590, 35, rows).round()
    risk = 1 / (1 + 50 * 2 ** ((points - 600) / 20)) * np.where(points < 560, 1.7, 1)
    return pl.DataFrame(
        {
            "bad": (random.random(rows) < risk).astype(int),
            "points": points,
            "old": (points + random.normal(0, 25, rows)).round(),
            "customer": np.arange(rows) // 2,
            "amount": random.lognormal(8, 1, rows).round(),
            "market": random.choice(["DE", "FR", "PL"], rows),
            "sex": random.choice(["female", "male"], rows),
            "booked": [date(2025, 1 + n % 12, 5) for n in range(rows)],
        }
    )


POINTS = {"base_points": 600, "base_odds": 50, "points_to_double": 20}
_RANKING = {"id": "ranking", "metric": "gini", "at_least": 0.3, "warn": {"at_least": 0.95}}


def lending(folder, model, holdout=(), requirements=(_RANKING,), table=None, **more):
    (_book() if table is None else table).write_parquet(folder / "loans.parquet")
    plan = {
        "model": {"name": "loans", "score": "points"} | model,
        "holdout": {"path": "loans.parquet", "label": "bad"} | dict(holdout),
    }
    return _validate(folder, plan | more, {"requirements": list(requirements)})


def scorecard(folder):
    """Points with two cut-offs, clusters, a baseline, a development sample and two fairness attributes."""
    _book(seed=3).drop("booked").write_parquet(folder / "development.parquet")
    months = {"id": "months", "metric": "roc_auc", "segment": "booked", "at_least": 0.6}
    return lending(
        folder,
        {"scale": POINTS, "threshold": 540, "thresholds": {"refer": 565}},
        {"cluster": "customer", "amount": "amount", "time": "booked"},
        [_RANKING, months | {"evidence": "not_rejected"}],
        baseline={"name": "old", "score": "old", "scale": POINTS, "threshold": 540},
        reference={"path": "development.parquet", "features": ["amount", "market"]},
        fairness=[
            {"attribute": "sex", "reference_group": "male"},
            {"attribute": "market", "reference_group": "DE"},
        ],
        costs={"currency": "EUR", "false_alert": 300},
    )


def graded(folder):
    """A master scale and no cut-off."""
    (folder / "scale.csv").write_text(
        "grade,pd,min_points\nAA,0.004,620\nB,0.018,585\nC,0.045,560\nCC,0.1,535\nD,0.2,0\n"
    )
    rule = {"id": "grades", "metric": "jeffreys_p", "segment": "grade", "at_least": 0.01}
    model = {"scale": {"higher_is": "safer"}, "master_scale": "scale.csv"}
    return lending(folder, model, requirements=[_RANKING, rule | {"warn": {"at_least": 0.05}}])


def ranked(folder):
    """A score from 0 to 999, with a threshold for each market."""
    model = {
        "scale": {"higher_is": "riskier"},
        "threshold": {"by": "market", "values": {"DE": 450, "FR": 460}, "default": 470},
    }
    table = _book().with_columns(points=999 - pl.col("points"))
    costs = {"false_alert": 300}
    return lending(folder, model, {"amount": "amount"}, table=table, costs=costs, report={"words": "fraud"})


def unlabelled(folder):
    _book(seed=3).drop("booked", "bad").write_parquet(folder / "development.parquet")
    rules = [{"id": "stable", "metric": "score_psi", "at_most": 0.1}, _RANKING | {"severity": "advisory"}]
    return lending(
        folder,
        {"scale": POINTS, "threshold": 540},
        {"label": None, "time": "booked", "segments": ["market"], "amount": "amount"},
        rules,
        _book().drop("bad"),
        reference={"path": "development.parquet"},
        baseline={"score": "old", "scale": POINTS},
        fairness={"attribute": "sex", "reference_group": "male"},
    )


def partly_labelled(folder):
    table = _book().with_columns(bad=pl.when(pl.col("booked").dt.month() < 4).then("bad"))
    return lending(folder, {"scale": POINTS}, {"unlabelled": "keep", "time": "booked"}, table=table)
