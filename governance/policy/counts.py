"""Say in counts what a measurement found, where plain counts give its value."""

from governance.formatting import counted, figure
from governance.metrics import utility
from governance.metrics.registry import Metric
from governance.metrics.subject import Subject
from governance.record import Measurement
from governance.record.vocabulary import verbatim
from governance.stats.grid import SCORE

# Each is a noun, and what is said of those that the rate counts.
_RATES = {
    "recall": ("event", "the model caught {hits:,} of {all}"),
    "precision": ("alert", "of {all}, {hits:,} proved right"),
    "specificity": ("non-event", "there {were} {false_alerts} among {all}"),
    "false_alert_rate": ("non-event", "there {were} {false_alerts} among {all}"),
    "alert_rate": ("row", "there {were} {alerts} among {all}"),
}
_AGAINST_FORECAST = ("observed_expected", "jeffreys_p", "binomial_p", "vasicek_p", "relative_grade_p")


def in_counts(metric: Metric, measurement: Measurement, subject: Subject, currency: str) -> str:
    """Return a clause in general words, or nothing if the value rests on weights or on a correction."""
    if measurement.value is None or metric.info.custom or metric.uses_young_rows(subject):
        return ""
    if metric.name in _RATES and measurement.trials:
        return _of_rate(metric.name, round(measurement.value * measurement.trials), measurement.trials)
    if metric.name == "alert_rate_shift":
        return _alerts(subject, measurement)
    if metric.name == utility.amount_recall.name:
        caught, missed = (
            verbatim(
                figure(part.measure(subject, measurement.parameters)[0].value, "money", currency=currency)
            )
            for part in (utility.caught_amount, utility.missed_amount)
        )
        return f"the model caught events worth {caught}, and missed events worth {missed}"
    if metric.name in _AGAINST_FORECAST and not (measurement.parameters or measurement.note):
        return _against_forecast(subject)
    return ""


def _of_rate(name: str, hits: int, trials: int) -> str:
    noun, clause = _RATES[name]
    raised = trials - hits if name == "specificity" else hits
    return clause.format(
        hits=hits,
        all=counted(trials, noun),
        were="was" if raised == 1 else "were",
        alerts=counted(raised, "alert"),
        false_alerts=counted(raised, "false alert"),
    )


def _alerts(subject: Subject, measurement: Measurement) -> str:
    named, rows = measurement.parameters.get("threshold"), subject.distribution
    alerts, _ = rows.split(None if named is None else str(named))
    is_unweighted = rows.weight == rows.rows
    return _of_rate("alert_rate", round(alerts.total), rows.rows) if is_unweighted else ""


def _against_forecast(subject: Subject) -> str:
    grid, events = subject.tally.grid, subject.tally.event_rows
    if grid.event_count.total != events:
        return ""
    expected = float(grid.cells[SCORE].sum())
    shown = f"{expected:,.0f}" if expected >= 10 else f"{expected:.1f}" if expected >= 0.1 else "under 0.1"
    return f"there {'was' if events == 1 else 'were'} {counted(events, 'event')}, against {shown} expected"
