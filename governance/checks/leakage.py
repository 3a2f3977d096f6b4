"""Leakage: rows that the model has seen, and features that give the label away."""

from collections.abc import Iterator

from governance.checks.registry import Sign, check
from governance.record import Record


@check(
    "block",
    "The holdout is the file that the bundle was trained on, so the results say nothing about new rows.",
    "Validate on rows that the model has not seen.",
    id="holdout-is-training-data",
)
def holdout_is_training_data(record: Record) -> Iterator[Sign]:
    """The holdout is the file that a bundle was trained on."""
    holdout, models = (
        record.input("holdout"),
        [record.model, *([record.challenger.model] if record.challenger else [])],
    )
    if holdout and any(model.training and model.training.data_sha256 == holdout.sha256 for model in models):
        yield Sign()
