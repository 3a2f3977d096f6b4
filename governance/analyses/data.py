"""The rows that the results leave out, and whether the rest are new to the model."""

from collections.abc import Iterator

from governance.analyses.base import Analysis, Observed, Result
from governance.engine.aliases import CLUSTER
from governance.formatting import counted, figure
from governance.metrics.confusion import set_aside_events, set_aside_unlabelled
from governance.metrics.subject import Subject
from governance.policy import Objection
from governance.policy.caveats import Gravity, Said
from governance.record import Record
from governance.record.exhibits import Clusters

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
        fields: dict[str, object] = {"holdout": table}
        if column := run.plan.holdout.cluster:
            missing = next(one.nulls for one in table.columns if "holdout.cluster" in one.used_by)
            fields["clusters"] = Clusters(
                column=column,
                event_clusters=observed.holdout.events[CLUSTER].n_unique(),
                missing_rows=missing,
            )
        return Result(fields=fields, inputs={"table": table}, objections=objections)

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
        yield from _labels(record, subject)
        if record.clusters and record.clusters.missing_rows:
            text = (
                f"'{record.clusters.column}' is missing on {counted(record.clusters.missing_rows, 'row')}. "
                "Each was taken as a cluster of its own, so the intervals are too narrow if they are related."
            )
            yield Said(Gravity.NOTABLE, "cluster_missing", text)
        if record.weighted:
            text = "Rows have sampling weights: rates, counts of alerts and amounts stand for the population."
            yield Said(Gravity.MINOR, "weights", text)


def _labels(record: Record, subject: Subject) -> Iterator[Said]:
    table, labelled = record.holdout, subject.tally.rows
    if table.immature_rows:
        yield Said(
            Gravity.GRAVE,
            "immature",
            "Left out of the figures that need labels, because their outcome is not known yet: "
            f"{counted(table.immature_rows, 'row')} dated after {table.mature_until}, "
            f"with {counted(table.immature_events, 'event')} so far.",
        )
    if table.immature_breaches:
        broken = counted(table.immature_breaches, "immature row")
        text = f"A schema rule is broken by {broken}. No figure includes them."
        yield Said(Gravity.GRAVE, "immature_breaches", text)
    if not labelled:
        text = "No row has a label, so nothing here measures whether the model is right."
        yield Said(Gravity.SERIOUS, "no_labels", text)
    elif table.unlabelled_rows:
        text = (
            f"Only {labelled:,} of {table.rows_used:,} rows ({figure(labelled / table.rows_used, 'share')}) "
            "have a label. The figures that need labels leave out the unlabelled rows, and mislead if the "
            "labelled ones were chosen by their score or their outcome."
        )
        alerts = [
            rows.sides[None][0].total / rows.weight
            for rows in (subject.tally.distribution, subject.distribution)
            if None in rows.sides
        ]
        if alerts:
            own, whole = (figure(share, "share") for share in alerts)
            text += f" Alerts are {own} of them, and {whole} of all rows."
        yield Said(Gravity.GRAVE, "unlabelled", text)


def _if_all_were_false_alerts(record: Record) -> str:
    """Rows that break a rule are often the odd ones that a model alerts on."""
    caught, raised = (record.measurement(name) for name in ("true_positives", "false_positives"))
    others = record.holdout.set_aside_rows - record.holdout.set_aside_events
    if record.weighted or not others or not (caught and caught.value and raised):
        return ""
    worst = figure(caught.value / (caught.value + (raised.value or 0) + others), "share")
    return f" If the non-events among them were all false alerts, precision would be {worst}."
