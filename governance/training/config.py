"""The training config."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from governance import yamlfile
from governance.models.bundle.members import MEMBERS, MemberName
from governance.plan import Costs, FileOptions
from governance.training.parameters import (
    ForestParameters,
    MemberParameters,
    NetworkParameters,
    XGBoostParameters,
)
from governance.yamlfile import LoadedFile, Section, Text


class TrainingData(FileOptions):
    path: Text
    """The training table: a Parquet file or folder, or a CSV, TSV, Arrow, JSON Lines or xlsx file."""
    label: Text
    """The column that holds the outcome."""
    positive: Text | None = None
    """The label of an event. May be left out for 0/1, true/false and yes/no."""
    amount: Text | None = None
    """The column that holds the money at stake. It is also a feature, unless it is excluded."""
    declined: Text | None = None
    """An SQL condition for the rows whose outcome cannot be known. They are left out. Null for none."""
    propensity: Text | None = None
    """The column of each row's logged chance of not being declined. Rows are weighted by 1 over it."""
    weight: Text | None = None
    """The column of sampling weights: how many rows of the population each row stands for."""
    cluster: Text | None = None
    """The column that names the card or customer of a row. All its rows share a fold."""
    exclude: tuple[Text, ...] = ()
    """Columns that are not features."""
    categories: tuple[Text, ...] = ()
    """Columns that are categories, although they hold numbers."""
    numbers: tuple[Text, ...] = ()
    """Columns that are quantities, although they look like identifiers or are stored as text."""


class Members(Section):
    xgboost: XGBoostParameters | None = None
    """Gradient-boosted trees."""
    focal_network: NetworkParameters | None = None
    """A neural network that is trained with focal loss. Training it needs torch."""
    random_forest: ForestParameters | None = None
    """A scikit-learn forest."""

    @model_validator(mode="after")
    def _some(self) -> Self:
        if not self.chosen():
            raise ValueError(f"names no member. Choose from: {', '.join(MEMBERS)}.")
        return self

    def chosen(self) -> dict[MemberName, MemberParameters]:
        return {name: parameters for name in MEMBERS if (parameters := getattr(self, name))}


def _named(item: object) -> list[tuple[Any, object]]:
    match item:
        case str(name):
            return [(name, None)]
        case {"name": str(name), **parameters}:
            return [(name, parameters)]
        case dict():
            return list(item.items())
    raise ValueError("should list members, as in [xgboost, {random_forest: {max_depth: 8}}].")


def _by_name(value: object) -> object:
    """Bring every spelling of the members to a mapping of names to parameters."""
    if isinstance(value, Members):
        return value
    members: dict[str, object] = {}
    for item in value if isinstance(value, list | tuple) else [value]:
        for name, parameters in _named(item):
            if name in members:
                raise ValueError(f"names '{name}' twice. Keep one.")
            members[name] = {} if parameters is None else parameters
    return members


_Listed = list[MemberName | Members]


class TrainingConfig(Section):
    data: TrainingData
    """The table to learn from."""
    members: Annotated[Members, BeforeValidator(_by_name, json_schema_input_type=_Listed | Members)] = Field(
        default_factory=lambda: Members.model_validate({name: {} for name in MEMBERS})
    )
    """The members, each with any parameters. Default: all three."""
    negative_sampling_rate: float = Field(1, gt=0, le=1)
    """The share of non-events that each member sees. The scores are corrected for it."""
    folds: int = Field(5, ge=2, le=20)
    """The number of folds for stacking, calibration and the threshold."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Decides every random draw."""
    costs: Costs | None = None
    """With data.amount: choose the threshold by net utility, and not by F1."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.costs and not self.data.amount:
            raise ValueError(
                "'costs' needs data.amount, the column that holds the money at stake. "
                "Add that, or remove 'costs' to choose the threshold by F1."
            )
        return self


def load_config(path: Path) -> LoadedFile[TrainingConfig]:
    tree, source = yamlfile.read(path)
    # A fault in a listed member is found once the list is a mapping, so give its lines those places too.
    lines = dict(source.lines)
    for place, line in source.lines.items():
        match place:
            case ("members", int(), *keys) if keys:
                lines["members", *keys] = line
    source = replace(source, lines=lines)
    return LoadedFile(yamlfile.check(tree, source, TrainingConfig), source)
