"""Get ready to explain each row of a table: find the rows that it is compared with."""

import polars as pl

from governance.analyses.explain.explainer import BACKGROUND_ROWS, Explainer
from governance.analyses.explain.reasons import FEWEST_JUST_PASSED, JustPassed, benchmark_of
from governance.analyses.explain.row_explanations import BASE, RowExplanations
from governance.analyses.explain.samples import WeightedSample, reservoir_of
from governance.engine.executor import LocalExecutor, cores
from governance.engine.sample import Reservoir
from governance.engine.scorer import Scorer
from governance.engine.threads import local_executor
from governance.errors import InputError
from governance.models import Model
from governance.progress import Progress
from governance.run.columns_to_read import reference_reader
from governance.run.row_export import check_rows, read_batches
from governance.run.setup import Setup
from governance.run.spellings import learn_spellings
from governance.tables import ROW, Reader

FEWEST_ROWS = 200
"""A smaller table is compared with the plan's reference, if it has one."""


class RowExplaining:
    """Refuses what cannot be explained at once. `see` then takes the table's rows, as they are checked."""

    def __init__(self, setup: Setup, scorer: Scorer, reasons: int, *, contributions: bool) -> None:
        if scorer.model is None:
            flag = "--reasons" if reasons else "--contributions"
            raise setup.refusal(
                ("model",), f"only reads scores, and {flag} needs a model to run. Set 'path'."
            )
        if reasons and None not in scorer.thresholds:
            raise setup.refusal(
                ("model", "threshold"), "is missing. --reasons needs it to tell which rows just passed."
            )
        if contributions and any(need.column == "base" for need in scorer.model.features):
            raise InputError(f"The feature 'base' would share the column {BASE}.", "Give it another name.")
        self._setup, self._scorer, self._reasons, self._contributions = setup, scorer, reasons, contributions
        self._model: Model = scorer.model
        self._sample = Reservoir(0)

    def see(self, rows: pl.DataFrame) -> None:
        kept = rows.select(*self._scorer.needs, ROW)
        self._sample += reservoir_of(kept, BACKGROUND_ROWS, self._setup.plan.seed)

    def ready(self, reader: Reader, threads: int | None, progress: Progress) -> RowExplanations:
        seed = self._setup.plan.seed
        with local_executor([self._model], threads or cores()) as executor:
            passed = self._just_passed(reader, executor)
            few_rows = self._sample.drawn()[0].height < FEWEST_ROWS
            if self._setup.plan.reference and (few_rows or (passed and passed.passed < FEWEST_JUST_PASSED)):
                reader = self._turn_to_reference(progress)
                passed = self._just_passed(reader, executor)
            if passed and not passed.passed:
                raise InputError(
                    "has no row that passed, and reasons are measured against those that just did.",
                    "Score it with rows that pass, or give the plan a reference that has some.",
                    place=reader.table.name,
                )
            progress("Preparing the explanations", 0, None)
            typical = self._scorer.features(WeightedSample.drawn(self._sample, seed).rows)
            explainer = Explainer(self._scorer, self._model, typical, seed)
            explainer.prepare()
            benchmark = benchmark_of(explainer, self._scorer.features(passed.rows)) if passed else None
        return RowExplanations(explainer, self._contributions, self._reasons, benchmark)

    def _turn_to_reference(self, progress: Progress) -> Reader:
        table = self._setup.table("reference")
        learn_spellings(self._scorer, table)
        reader = reference_reader(self._setup.plan, table, self._scorer, {}, None, None)
        self._sample = Reservoir(0)
        check_rows(reader, progress, self.see)
        return reader

    def _just_passed(self, reader: Reader, executor: LocalExecutor) -> JustPassed | None:
        if not self._reasons:
            return None

        def nearest(rows: pl.DataFrame) -> JustPassed:
            return JustPassed.of(rows.with_columns(self._scorer.score(rows)), self._scorer)

        batches = executor.results(nearest, read_batches(reader))
        total: JustPassed = next(batches)
        for more in batches:
            total += more
        return total
