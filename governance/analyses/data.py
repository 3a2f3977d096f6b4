"""The rows that the results leave out, and whether the rest are new to the model."""

from collections.abc import Iterator

from governance.analyses.base import Analysis, Observed, Result
from governance.formatting import counted, figure
from governance.metrics.confusion import set_aside_events, set_aside_unlabelled
from governance.metrics.subject import Subject
from governance.policy import Objection
from governance.policy.caveats import Gravity, Said
from governance.record import Record

UNSEEN = "so the results say nothing about new rows. Validate on rows that the model has not seen."


class Data(Analysis):
    name = "data"

    def finish(self, collected: None, observed: Observed) -> Result:
        run, table = observed.run, observed.holdout.facts
        objections = [
            Objection(
                metric.name.replace("_", "-"),
                f"The rows set aside include {counted(rows, noun)}, which could hide missed events. "
                "Repair the rows",
                metric,
            )
            for metric, rows, noun in (
                (set_aside_events, table.set_aside_events, "event"),
                (set_aside_unlabelled, table.set_aside_unlabelled, "unlabelled row"),
            )
            if rows
        ]
        trained = (one.model.training for one in (run.scorer, run.rival) if one and one.model)
        if any(training and training.data_sha256 == run.inputs["holdout"].sha256 for training in trained):
            why = f"The holdout is the file that the bundle was trained on, {UNSEEN}"
            objections.append(Objection("holdout-is-training-data", why))
        return Result(fields={"holdout": table}, inputs={"table": table}, objections=objections)

    def caveats(self, record: Record, subject: Subject) -> Iterator[Said]:
        table = record.holdout
        if table.set_aside_rows:
            yield Said(
                Gravity.GRAVE,
                "set_aside",
                f"Set aside for breaking a schema rule: {table.set_aside_rows:,} of {table.rows_read:,} "
                f"rows, with {counted(table.set_aside_events, 'event')} and "
                f"{counted(table.set_aside_unlabelled, 'unlabelled row')}. "
                f"No figure includes them.{_if_all_were_false_alerts(record)}",
            )
        if table.immature_rows:
            yield Said(
                Gravity.GRAVE,
                "immature",
                f"Left out because their outcome is not known yet: {counted(table.immature_rows, 'row')} "
                f"dated after {table.mature_until}, with {counted(table.immature_events, 'event')} so far.",
            )
        if record.weighted:
            text = "Rows have sampling weights: rates, counts of alerts and amounts stand for the population."
            yield Said(Gravity.MINOR, "weights", text)


def _if_all_were_false_alerts(record: Record) -> str:
    """Rows that break a rule are often the odd ones that a model alerts on."""
    caught, raised = (record.measurement(name) for name in ("true_positives", "false_positives"))
    others = record.holdout.set_aside_rows - record.holdout.set_aside_events
    if record.weighted or not others or not (caught and caught.value and raised):
        return ""
    worst = figure(caught.value / (caught.value + (raised.value or 0) + others), "share")
    return f" If the non-events among them were all false alerts, precision would be {worst}."
