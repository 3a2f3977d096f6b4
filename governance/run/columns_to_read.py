"""Which columns a run reads from the holdout and from the reference."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING

import polars as pl

from governance.analyses.data.unnamed_columns import cluster_need
from governance.columns import Kind, Need
from governance.engine.aliases import AMOUNT, CLUSTER, ID, LABEL, PROPENSITY, TIME, WEIGHT
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.plan import ColumnRule, HoldoutSpec, Plan
from governance.run.setup import Setup
from governance.tables import Reader, Table
from governance.tables.declines import has_columns_of
from governance.tables.table import folded

if TYPE_CHECKING:
    from governance.analyses.drift.compared_columns import ComparedColumns

_ROLES: dict[str, Kind] = {
    LABEL: "label",
    AMOUNT: "amount",
    WEIGHT: "weight",
    PROPENSITY: "propensity",
    TIME: "time",
    ID: "id",
}


def role_needs(spec: HoldoutSpec, roles: Sequence[str] = tuple(_ROLES)) -> dict[str, Need]:
    return {
        role: Need(column, _ROLES[role], nullable=role == TIME, asked_by=f"holdout.{role}")
        for role in roles
        if (column := getattr(spec, role))
    }


def id_needs(spec: HoldoutSpec, scorer: Scorer) -> dict[str, Need]:
    """Return the id and, in a rating system's panel, the time, for an obligor may come once in each period.

    A table of labels is joined on the id alone, which must then be unique.
    """
    if not (spec.id and spec.time and scorer.grades) or spec.labels:
        return role_needs(spec, [ID])
    needs = role_needs(spec, [TIME, ID])
    return needs | {ID: replace(needs[ID], per_period=True)}


def compared_features(plan: Plan, scorer: Scorer, holdout: Table, reference: Table) -> "ComparedColumns":
    """Choose the columns for drift and overlap."""

    from governance.analyses.drift.compared_columns import ComparedColumns

    def types(column: str) -> list[pl.DataType]:
        return [table.schema[name] for table in (holdout, reference) if (name := table.find(column))]

    model_needs = scorer.needs if scorer.model else {}
    names = (plan.reference and plan.reference.features) or plan.model.features
    names = names or tuple(need.column for need in model_needs.values())
    guessed, left_out = not names, []
    if guessed:
        ours, theirs = _without_roles(plan, holdout), _without_roles(plan, reference)
        readable = [
            name for name in ours if name not in holdout.unreadable and name not in reference.unreadable
        ]
        shared = [name for name in readable if reference.find(name) in theirs]
        dated = [name for name in shared if any(dtype.is_temporal() for dtype in types(name))]
        names = tuple(
            name
            for name in shared
            if name not in dated and not any(dtype.is_nested() for dtype in types(name))
        )
        seen = {folded(name) for name in (*names, *dated)}
        left_out = [name for name in dict.fromkeys(ours + theirs) if folded(name) not in seen]
    compared = {}
    for name in names:
        rule, stored = plan.holdout.columns.get(name), types(name)
        if any(dtype.is_nested() or dtype in (pl.Binary, pl.Duration) for dtype in stored):
            raise InputError(
                f"{holdout.name}: '{name}' is not a number, text or date. Leave it out of reference.features."
            )
        if len({dtype.is_temporal() for dtype in stored}) > 1 and not (rule and rule.type):
            raise InputError(
                f"{reference.name}: '{name}' is stored as dates in only one of the two tables. "
                f"Set holdout.columns.{name}.type to datetime."
            )
        if scorer.alias(name) in model_needs:
            compared[scorer.alias(name)] = model_needs[scorer.alias(name)]
        else:
            compared[f"compare:{name}"] = Need(
                name, "any", asked_by="the comparison with the reference", any_units=True
            )
    described = (
        plan.holdout.amount,
        plan.holdout.exposure,
        *(segment.column for segment in plan.holdout.segments),
    )
    expected = {
        folded(name) for name in (*described, *(fairness.attribute for fairness in plan.fairness)) if name
    }
    return ComparedColumns(
        reference.name, compared, guessed, tuple(n for n in left_out if folded(n) not in expected)
    )


def _without_roles(plan: Plan, table: Table) -> list[str]:
    spec, models = plan.holdout, filter(None, (plan.model, plan.challenger, plan.baseline))
    roles = [
        spec.label,
        spec.weight,
        spec.propensity,
        spec.time,
        spec.arrived,
        spec.id,
        spec.cluster,
        plan.reference and plan.reference.label,
    ]
    roles += [
        column
        for model in models
        for column in (model.score, model.grade, model.grade_before_override, model.logged_score)
    ]
    if plan.reference:
        roles += [plan.reference.weight, plan.reference.propensity, plan.reference.cluster]
    taken = {table.find(column) for column in roles if column and column not in table.unreadable}
    return [column for column in table.columns if column not in taken and column not in table.index_columns]


def holdout_reader(setup: Setup, table: Table, scorers: Sequence[Scorer], wanted: dict[str, Need]) -> Reader:
    spec = setup.plan.holdout
    rivals = {alias for scorer in scorers[1:] for alias in scorer.columns}
    needs = role_needs(spec) | {alias: need for alias, need in wanted.items() if alias not in rivals}
    needs |= id_needs(spec, scorers[0])
    label = spec.label and table.find(spec.label)
    for scorer in scorers:
        needs |= scorer.columns
        if label and any(table.find(need.column) == label for need in scorer.columns.values()):
            raise setup.refusal(
                (scorer.role,),
                f"reads the label, '{spec.label}', so it would be judged on its own answers. "
                + ("Train it without that column." if scorer.model else "Name the column of scores."),
            )
    if calendar := table.calendar:
        spec = spec.model_copy(
            update={"as_of": calendar.window.as_of, "maturity_days": calendar.maturity_days}
        )
        needs[TIME] = replace(needs[TIME], nullable=False)
    if spec.cluster:
        needs[CLUSTER] = cluster_need(table, spec.cluster)
    unlabelled = spec.label is None or spec.unlabelled == "keep"
    in_default = next((scorer.in_default for scorer in scorers if scorer.has_default_grade), None)
    return Reader(
        table,
        needs,
        spec,
        keep_unlabelled=unlabelled,
        keep_immature=bool(spec.maturity_days),
        in_default=in_default,
    )


def _stated_for_reference(plan: Plan) -> set[str]:
    return plan.reference.model_fields_set if plan.reference else set()


def reference_roles(plan: Plan, table: Table) -> dict[str, Need]:
    """A role that the reference does not state has the holdout's column, if the reference has it."""
    stated, needs = _stated_for_reference(plan), {}
    for role in (WEIGHT, PROPENSITY, TIME, ID, CLUSTER):
        column = getattr(plan.reference if role in stated else plan.holdout, role)
        if column and (role in stated or table.find(column)):
            asked_by = f"{'reference' if role in stated else 'holdout'}.{role}"
            needs[role] = (
                cluster_need(table, column, asked_by)
                if role == CLUSTER
                else Need(column, _ROLES[role], nullable=role == TIME, asked_by=asked_by)
            )
    return needs


def _reference_declined(plan: Plan, table: Table) -> str | None:
    if plan.reference and "declined" in _stated_for_reference(plan):
        return plan.reference.declined
    usual = plan.holdout.declined
    return usual if usual and has_columns_of(table, usual) else None


def reference_label(plan: Plan, table: Table, scorer: Scorer) -> str | None:
    if plan.reference and plan.reference.label:
        return plan.reference.label
    training = scorer.model and scorer.model.training
    usual = plan.holdout.label or (training.label if training else None)
    return usual if usual and usual not in table.unreadable and table.find(usual) else None


def reference_reader(
    plan: Plan,
    table: Table,
    scorer: Scorer,
    wanted: dict[str, Need],
    label: str | None,
    mature_until: date | None,
) -> Reader:
    """Return the reader of the reference.

    Its weights, times, ids and clusters are used if it has them. Its labels mature as the holdout's do.
    """
    spec, training = plan.holdout, scorer.model and scorer.model.training
    needs = reference_roles(plan, table) | wanted | scorer.columns
    if ID in needs:  # development data may hold a customer more than once
        needs[ID] = Need(needs[ID].column, "category", asked_by="holdout.id")
    read = {table.find(need.column) for need in needs.values()} - {None}
    types = {
        name: ColumnRule(type=rule.type)
        for name, rule in spec.columns.items()
        if rule.type and table.find(name) in read
    }
    if label:
        needs[LABEL] = Need(label, "label", nullable=False, asked_by="reference.label")
    positive = (
        (plan.reference and plan.reference.positive) or spec.positive or (training and training.positive)
    )
    typed_spec = HoldoutSpec(columns=types).model_copy(
        update={"positive": positive, "time_zone": spec.time_zone, "period": spec.period}
    )
    typed_spec = typed_spec.model_copy(update={"declined": _reference_declined(plan, table)})
    matures = bool(label and mature_until and TIME in needs)
    if matures and mature_until:
        typed_spec = typed_spec.model_copy(
            update={"time": spec.time, "maturity_days": 1, "as_of": mature_until + timedelta(1)}
        )
    in_default = scorer.in_default if scorer.has_default_grade else None
    return Reader(
        table, needs, typed_spec, keep_unlabelled=True, keep_immature=matures, in_default=in_default
    )
