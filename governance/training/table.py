"""Read the training table."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from governance.columns import Kind, Need
from governance.digests import Watched
from governance.errors import InputError, suggest
from governance.formatting import printable
from governance.models.base import Scores
from governance.models.bundle.encoding import Feature
from governance.plan import HoldoutSpec
from governance.record.models import TrainingSample
from governance.stats.sums import Hashes
from governance.tables import Reader, Table, open_table
from governance.training.config import TrainingData
from governance.training.features import describe, reason_to_exclude
from governance.training.fitted import LabelArray
from governance.training.sampling import (
    cluster_numbers,
    describe_sample,
    refuse_unnamed_declines,
    sampling_columns,
    sampling_needs,
    training_weights,
)
from governance.yamlfile import YamlFile


@dataclass(frozen=True)
class TrainingTable:
    frame: pl.DataFrame
    features: tuple[Feature, ...]
    labels: LabelArray
    amounts: Scores | None
    event_label: str | None
    sha256: str
    weights: Scores | None = None
    clusters: Hashes | None = None
    sample: TrainingSample | None = None


def read_table(path: Path, data: TrainingData, source: YamlFile) -> TrainingTable:
    table = open_table(path, data, section="data")
    watched = Watched(path)
    spec = HoldoutSpec(positive=data.positive, declined=data.declined)
    roles = {"label": Need(data.label, "label", nullable=False, asked_by="data.label")}
    if data.amount:
        roles["amount"] = Need(data.amount, "amount", asked_by="data.amount")
    kinds = _kinds(table, data, source)
    needs = {_alias(name): Need(name, kind, asked_by="training") for name, kind in kinds.items()}
    whole, facts = Reader(table, roles | sampling_needs(data) | needs, spec).read_all()
    has_outcome = whole["label"].is_not_null()
    read = whole.filter(has_outcome)
    if read.is_empty():
        raise InputError(
            f"{path}: every row meets data.declined, so none has an outcome. Check the condition."
        )
    if data.declined and read.height == whole.height:
        raise InputError(
            f"{path}: no row meets data.declined. Check its values and their case, or set it to null."
        )
    if "declined" not in data.model_fields_set:
        refuse_unnamed_declines(table, read["label"])
    columns = [read.get_column(_alias(name)).rename(name) for name in kinds]

    if faults := [fault for c in columns if (fault := reason_to_exclude(c, declared=kinds[c.name] != "any"))]:
        raise InputError("\n".join(f"{path}: {fault}" for fault in faults))
    varying = {column.name: column for column in columns if column.n_unique() > 1}
    if not varying:
        raise InputError(
            f"{path}: has no column that varies, beside the label and data.exclude. Add features."
        )

    # Read categories again as scoring will ask for them, so that both spell each value in the same way.
    if text := [name for name, column in varying.items() if not column.dtype.is_numeric()]:
        spelled, _ = Reader(table, {_alias(name): Need(name, "category") for name in text}).read_all()
        varying |= {name: spelled.get_column(_alias(name)).filter(has_outcome).rename(name) for name in text}
    watched.confirm()
    return TrainingTable(
        frame=pl.DataFrame({n: c.cast(pl.String if n in text else pl.Float64) for n, c in varying.items()}),
        features=tuple(map(describe, varying.values())),
        labels=read.get_column("label").to_numpy(),
        amounts=read.get_column("amount").to_numpy() if data.amount else None,
        event_label=facts.event_label,
        sha256=watched.digest.sha256,
        weights=training_weights(read),
        clusters=cluster_numbers(read),
        sample=describe_sample(whole, data),
    )


def _alias(column: str) -> str:
    return f"feature:{column}"


def _kinds(table: Table, data: TrainingData, source: YamlFile) -> dict[str, Kind]:
    """Return the candidate features, in the table's order, with the kind that the config gives each."""
    named = [("label", 0, data.label)]
    for key in ("exclude", "categories", "numbers"):
        named += [(key, place, name) for place, name in enumerate(getattr(data, key))]
    listed_in: dict[str, str] = {}
    faults = []
    for key, place, name in named:
        where = source.locate(("data", key) if key == "label" else ("data", key, place))
        column = table.find(name)
        if column is None:
            faults.append(f"{where}: the table has no column '{name}'. {suggest(name, table.columns)}")
        elif (first := listed_in.setdefault(column, key)) != key and (first, key) != ("label", "exclude"):
            faults.append(f"{where}: '{name}' is also in data.{first}. Name it once.")
    if data.amount and listed_in.get(table.find(data.amount) or "") == "label":
        faults.append(
            f"{source.locate(('data', 'amount'))}: '{data.amount}' is also in data.label. Name it once."
        )
    if faults:
        raise InputError(printable("\n".join(faults)))
    kinds: dict[str | None, Kind] = {None: "any", "categories": "category", "numbers": "number"}
    columns = filter(None, table.columns)  # A column with no name is an exported row index.
    listed_in = dict.fromkeys(filter(None, sampling_columns(table, data)), "exclude") | listed_in
    return {name: kinds[listed_in.get(name)] for name in columns if listed_in.get(name) in kinds}
