"""The main figures of each model in the reference, the further samples and the holdout, side by side."""

from typing import Self

from governance.analyses.base import Analysis, ModelRole, Observed, Result, Run
from governance.analyses.challenger.analysis import RIVAL
from governance.analyses.characteristics.figures import HOLDOUT, REFERENCE
from governance.metrics.subject import Subject
from governance.record.open_model.characteristics import SampleFigures

MAIN_FIGURES = ("gini", "ks", "pr_auc", "observed_expected", "alert_rate", "recall", "precision")


class SamplesAnalysis(Analysis):
    name = "samples"
    builds_on = ("challenger",)

    @classmethod
    def planned(cls, run: Run) -> Self | None:
        return cls() if run.reference or run.plan.samples else None

    def finish(self, collected: None, observed: Observed) -> Result:
        run = observed.run
        subjects: dict[tuple[str, ModelRole], Subject] = {}
        if isinstance(reference := observed.reference_subject(), Subject):
            subjects[REFERENCE, "model"] = reference
        subjects |= {key: observed.sample_subject(*key) for key in observed.samples}
        if not subjects:
            return Result()
        subjects[HOLDOUT, "model"] = observed.subject()
        if run.rival:
            subjects[HOLDOUT, run.rival.role] = observed.subject(RIVAL)
        section = []
        for (name, role), subject in subjects.items():
            measurements = (run.registry[metric].measure(subject)[0] for metric in MAIN_FIGURES)
            section.append(
                SampleFigures(
                    name=name,
                    role=role,
                    rows=subject.tally.rows,
                    events=subject.tally.event_rows,
                    measurements=[result for result in measurements if result.value is not None],
                )
            )
        return Result(section, measurements=[result for sample in section for result in sample.measurements])
