"""The section on ranking: the precision-recall and ROC curves."""

from governance.report.layout.axes import QUARTERS
from governance.report.layout.canvas import Chart
from governance.report.sections.base import Presenter, in_readers_words


class RankingPresenter(Presenter):
    def precision_recall_chart(self, *, challenger: bool = False) -> Chart:
        record, colours, value = self._record, self._colours, self._find.value
        rival = record.challenger.precision_recall if challenger and record.challenger else None
        with self._canvas("Precision against recall" + (", both models" if challenger else "")) as chart:
            if own := record.precision_recall:
                x, y = [0, *own.recall], [*own.precision[:1], *own.precision]
                chart.line(x[: len(y)], y, "Model", colours.accent, steps="steps-pre")
            if rival:
                x, y = [0, *rival.recall], [*rival.precision[:1], *rival.precision]
                chart.line(x[: len(y)], y, self._say.rival, colours.ink, "dashed", steps="steps-pre")
            if (rate := self.event_rate()) is not None:
                chart.line([0, 1], [rate, rate], "Chance", colours.muted, "dotted")
            recall, precision = value("recall"), value("precision")
            if recall is not None and precision is not None:
                chart.points([recall], [precision], "Threshold in use", colours.ink, "D", hollow=True)
            chart.x_axis("Recall", (0, 1), QUARTERS)
            chart.y_axis("Precision", (-0.02, 1.03), QUARTERS)
            return chart.finish()

    def roc_chart(self, *, challenger: bool = False) -> Chart:
        record, colours, value = self._record, self._colours, self._find.value
        rival = record.challenger.roc if challenger and record.challenger else None
        with self._canvas("ROC curve" + (", both models" if challenger else "")) as chart:
            if own := record.roc:
                chart.line(own.false_alert_rate, own.recall, "Model", colours.accent)
            if rival:
                chart.line(rival.false_alert_rate, rival.recall, self._say.rival, colours.ink, "dashed")
            chart.line([0, 1], [0, 1], "Chance", colours.muted, "dotted")
            recall, specificity = value("recall"), value("specificity")
            if recall is not None and specificity is not None:
                chart.points([1 - specificity], [recall], "Threshold in use", colours.ink, "D", hollow=True)
            chart.x_axis("False-alert rate", (-0.01, 1), QUARTERS)
            chart.y_axis("Recall", (0, 1.03), QUARTERS)
            return chart.finish()

    @in_readers_words
    def roc_reading(self) -> str:
        text, delong = f"ROC-AUC is {self._say.estimate(self._find.one('roc_auc'))}.", self._record.delong
        if delong is None:
            return text
        low, high = (self._say.figure(end, "roc_auc") for end in (delong.low, delong.high))
        rows = " for independent rows" if self._record.clusters else ""
        return f"{text} DeLong’s interval, as pROC gives it{rows}, is {low} to {high}; no finding uses it."

    def event_rate(self) -> float | None:
        """Return the share of rows that are events, in the population if the rows are weighted."""
        cells = ("true_positives", "false_negatives", "false_positives", "true_negatives")
        counts = [self._find.value(cell) or 0 for cell in cells]
        if any(counts):
            return sum(counts[:2]) / sum(counts)
        curve, holdout = self._record.precision_recall, self._record.holdout
        if self._record.weighted:
            return curve.precision[-1] if curve and curve.precision else None
        events, labelled = self._find.value("events"), holdout.rows_used - holdout.unlabelled_rows
        return events / labelled if events is not None and labelled else None
