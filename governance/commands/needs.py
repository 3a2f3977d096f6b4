"""Which columns a run reads from the holdout and from the reference."""

from collections.abc import Sequence

import polars as pl

from governance.columns import Kind, Need
from governance.commands.setup import Setup
from governance.engine.aliases import AMOUNT, ID, LABEL, TIME, WEIGHT
from governance.engine.scorer import Scorer
from governance.errors import InputError
from governance.plan import ColumnRule, HoldoutSpec, Plan
from governance.tables import Reader, Table

_ROLES: dict[str, Kind] = {LABEL: "label", AMOUNT: "amount", WEIGHT: "weight", TIME: "time", ID: "id"}


def role_needs(spec: HoldoutSpec, roles: Sequence[str] = tuple(_ROLES)) -> dict[str, Need]:
    return {
        role: Need(column, _ROLES[role], nullable=role == TIME, asked_by=f"holdout.{role}")
        for role in roles
        if (column := getattr(spec, role))
    }


def compared_features(plan: Plan, scorer: Scorer, holdout: Table, reference: Table) -> dict[str, Need]:
    """Return the columns for drift and overlap, by alias."""

    def types(column: str) -> list[pl.DataType]:
        return [table.schema[name] for table in (holdout, reference) if (name := table.find(column))]

    own = scorer.needs if scorer.model else {}
    names = (plan.reference and plan.reference.features) or plan.model.features
    names = names or tuple(need.column for need in own.values())
    if not names:
        spec, rival = plan.holdout, plan.challenger and plan.challenger.score
        roles = [spec.label, spec.weight, spec.time, spec.id, plan.model.score, rival]
        taken = {holdout.find(column) for column in roles if column}
        shared = (column for column in holdout.columns if column not in taken and reference.find(column))
        names = tuple(
            name for name in shared if not any(one.is_temporal() or one.is_nested() for one in types(name))
        )
    compared = {}
    for name in names:
        rule, stored = plan.holdout.columns.get(name), types(name)
        if any(one.is_nested() or one in (pl.Binary, pl.Duration) for one in stored):
            raise InputError(
                f"{holdout.name}: '{name}' is not a number, text or date. Leave it out of reference.features."
            )
        if len({one.is_temporal() for one in stored}) > 1 and not (rule and rule.type):
            raise InputError(
                f"{reference.name}: '{name}' is stored as dates in only one of the two tables. "
                f"Set holdout.columns.{name}.type to datetime."
            )
        if scorer.alias(name) in own:
            compared[scorer.alias(name)] = own[scorer.alias(name)]
        else:
            compared[f"compare:{name}"] = Need(name, "any", asked_by="the comparison with the reference")
    return compared


def holdout_reader(
    setup: Setup,
    table: Table,
    scorers: Sequence[Scorer],
    wanted: dict[str, Need],
) -> Reader:
    spec = setup.plan.holdout
    if spec.label is None:
        raise setup.refusal(("holdout", "label"), "is missing. Name the column that holds the outcome.")
    needs = role_needs(spec) | wanted
    label = table.find(spec.label)
    for scorer in scorers:
        needs |= scorer.needs
        if label and any(table.find(need.column) == label for need in scorer.needs.values()):
            raise setup.refusal(
                (scorer.role,),
                f"reads the label, '{spec.label}', so it would be judged on its own answers. "
                + ("Train it without that column." if scorer.model else "Name the column of scores."),
            )
    return Reader(table, needs, spec)


def reference_reader(plan: Plan, table: Table, scorer: Scorer, compared: dict[str, Need]) -> Reader:
    """The reference needs no label. Its weights, times and ids are used if it has them."""
    optional = role_needs(plan.holdout, (WEIGHT, TIME, ID))
    needs = (
        {role: need for role, need in optional.items() if table.find(need.column)} | compared | scorer.needs
    )
    if ID in needs:  # development data may hold a customer more than once
        needs[ID] = Need(needs[ID].column, "category", asked_by="holdout.id")
    read = {table.find(need.column) for need in needs.values()} - {None}
    types = {
        name: ColumnRule(type=rule.type)
        for name, rule in plan.holdout.columns.items()
        if rule.type and table.find(name) in read
    }
    return Reader(table, needs, HoldoutSpec(columns=types))
