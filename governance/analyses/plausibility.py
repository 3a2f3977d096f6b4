"""Signs that the table is not what it is taken for: copied labels, classes for scores, repeated rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from governance.analyses.base import Analysis, Observed, Result, Run
from governance.engine.scorer import Scorer
from governance.formatting import counted, figure
from governance.metrics.plausibility import label_agreement
from governance.policy import Objection
from governance.policy.caveats import Gravity, Said
from governance.stats.distribution import Distribution
from governance.stats.tally import Tally
from governance.tables import Table

LEAST_OF_A_CLASS = 50
"""With fewer, a good model can separate the classes by luck."""
MOST_AGREEMENT = 0.98
TELLING_SCORES = 15
"""That so many counts share a factor by chance has a probability of about 2 to the −15."""
TELLING_ROWS = 50
LEAST_TWO_VALUED_ROWS = 200
COMPARED_COLUMNS = 50


@dataclass(frozen=True)
class Plausibility(Analysis):
    name = "plausibility"
    scorer: Scorer

    @classmethod
    def planned(cls, run: Run) -> Self:
        return cls(run.scorer)

    def collect(self, rows: pl.DataFrame) -> set[float]:
        """Return the batch's distinct scores, or three of them."""
        scores = rows[self.scorer.own].to_numpy()
        if len(first := set(scores[:100].tolist())) > 2:
            return set(sorted(first)[:3])
        return set(np.unique(scores)[:3].tolist())

    @staticmethod
    def merge(total: set[float], more: set[float]) -> set[float]:
        return set(sorted(total | more)[:3])

    def finish(self, collected: set[float], observed: Observed) -> Result:
        subject = observed.subject()
        tally, caveats = subject.tally, list(_repeats(subject.tally, observed.run.table))
        caveats += _idle_thresholds(subject.distribution)
        many = subject.distribution.rows >= LEAST_TWO_VALUED_ROWS and not self.scorer.grades
        if collected == {0, 1} or (len(collected) == 2 and many):
            text = (
                f"Every score is {' or '.join(f'{one:g}' for one in sorted(collected))}, as predicted "
                "classes would be. Ranking and calibration cannot be judged from those: give the model's "
                "probabilities."
            )
            caveats.append(Said(Gravity.GRAVE, "two_scores", text))
        return Result(caveats=caveats, objections=list(_copied(tally)))


def _idle_thresholds(rows: Distribution) -> Iterator[Said]:
    for name, (alerts, others) in rows.sides.items():
        if rows.rows >= LEAST_TWO_VALUED_ROWS and not (alerts.total and others.total):
            # A further threshold may well be too high for every row.
            yield Said(
                Gravity.NOTABLE if name and others.total else Gravity.GRAVE,
                "idle_threshold",
                f"{'Every' if alerts.total else 'No'} row is an alert at the threshold"
                f"{f' named {name}' if name else ''}. Check that it is in the score's own units.",
            )


def _copied(tally: Tally) -> Iterator[Objection]:
    if min(tally.event_rows, tally.other_rows) < LEAST_OF_A_CLASS:
        return
    if (agreement := label_agreement(tally).value or 0) >= MOST_AGREEMENT:
        why = (
            f"The label and the score are too alike to be true: at one threshold, "
            f"{figure(agreement, 'share')} of the rows that are events or alerts are both. Either the labels "
            "are the model's own alerts, or the scores copy the label. "
            "Use real outcomes, and scores made before they were known"
        )
        yield Objection("labels-copy-scores", why, label_agreement)


def _repeats(tally: Tally, table: Table) -> Iterator[Said]:
    """Rows that were pasted or joined many times over tie with each other, and with nothing else."""
    if not tally.event_rows or not tally.other_rows:
        return
    _, counts = np.unique(tally.events.scores, return_counts=True)
    if tally.events.clusters is not None and len(np.unique(tally.events.clusters)) <= 1.5 * len(counts):
        return
    times = int(np.gcd.reduce(counts))
    if len(counts) < TELLING_SCORES:
        times = _times_pasted(table) if times > 1 else 1
    # Coarse scores repeat too, but then events share them with non-events.
    fanned = (
        len(counts) >= TELLING_SCORES and counts.mean() >= 1.5 and (tally.ranks.others[1::2] > 0).mean() < 0.1
    )
    if times > 1 or (fanned and tally.ranks.precision[len(counts) // 4] < 0.9):
        how = f"Rows seem to be repeated {times} times over" if times > 1 else "Rows seem to be repeated"
        yield Said(
            Gravity.GRAVE,
            "repeated_rows",
            f"{how}: {counted(tally.event_rows, 'event')} have only "
            f"{counted(len(counts), 'different score')}. "
            "The intervals count each copy as new evidence, and so are too narrow. Remove any duplicates "
            "that a join or a paste made, or name holdout.cluster.",
        )


def _times_pasted(table: Table) -> int:
    """Where the scores are too coarse to tell, compare whole rows as the file stores them."""
    skipped = {*table.index_columns, *table.unreadable}
    columns = [name for name, kind in table.schema.items() if name not in skipped and not kind.is_nested()]
    batches = (raw for part in table.parts() for raw in table.batches(part, columns[:COMPARED_COLUMNS]))
    counts = pl.concat([raw.cells.hash_rows() for raw in batches]).unique_counts().to_numpy()
    return int(np.gcd.reduce(counts)) if len(counts) >= TELLING_ROWS else 1
