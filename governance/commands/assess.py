"""Draft an assessment. It states what the run found, and leaves every judgement blank."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import LiteralScalarString

from governance import evidence, yamlfile
from governance.errors import InputError
from governance.evidence.reviews import last_review
from governance.formatting import counted
from governance.outputs import staged_file
from governance.record import Finding, Issue, Measurement, Record, Segment
from governance.record.assessment import PreviousReview
from governance.report.conclusion import issue_title
from governance.report.layout.prose import escaped
from governance.report.verdict import main_caveats, worst_first

_AREAS = {
    "Purpose and use": "What is the model for, and does its use stay within what was approved?",
    "Conceptual soundness": "Do the design, the assumptions and the choice of features suit that purpose?",
    "Data": "Is the data traceable, of good quality, and like the population that the model will meet?",
    "Outcomes analysis": "Do ranking and calibration hold against real outcomes, and against a benchmark?",
    "Segments and fairness": "Does the model serve each material segment and group?",
    "Stability and sensitivity": "Do the results hold over time, and under changes in the inputs?",
    "Implementation": "Is the model in production the one that was tested, and are changes controlled?",
    "Ongoing monitoring": "What is watched, against which limits, and who acts on a breach?",
    "Limitations and controls": "Which weaknesses remain, and what restricts or makes up for them?",
}
_MOST_CAVEATS = 6
_HEAD = """\
# Your own judgement of one run. It never changes the policy's result.
# `summary` and `text` are Markdown. For several lines, write | and indent them below it.
# rating: green, amber or red.  severity: high, medium or low.  status: open or closed.  Dates: 2026-12-31.
record: "{sha256}"
dated: {today}
# Your opinion. Page one shows its start.
summary:
"""


def assess(folder: Path, out: Path, *, previous: Path | None = None, force: bool = False) -> list[str]:
    """Write the draft, and return what to tell the user about it."""
    run, today = evidence.intact_run(folder, "assessed"), datetime.now(UTC).date()
    before, earlier, link = _last_review(previous) if previous else (None, [], None)
    carried = [_carried(issue, today) for issue in earlier if issue.status == "open"]
    drafted = list(_draft_issues(run.record, before, earlier, link.last_number if link else 0))
    if force and out.is_file() and not _is_assessment(out):
        raise InputError(f"{out}: is not an assessment, so --force does not replace it. Choose another name.")
    with staged_file(out, force=force) as staged:
        head = _HEAD.format(sha256=run.sha256, today=today)
        lines = [head, *_areas(), *_caveats(run.record), *_issues(carried, drafted), *_previous(link)]
        staged.write_bytes("".join(lines).encode())
    news = [f"Drafted {counted(len(drafted), 'issue')} from the findings."]
    if run.record.caveats:
        news.append(f"The run has {counted(len(run.record.caveats), 'caveat')}. The draft lists the gravest.")
    return news + (list(_follow_up(run.record, before, carried, today)) if before is not None else [])


def _follow_up(record: Record, before: Record, carried: Sequence[Issue], today: date) -> Iterator[str]:
    yield f"Carried forward {counted(len(carried), 'open issue')}."
    if before.model.name != record.model.name:
        yield (
            f"Note: the last review was of '{before.model.name}', and this run is of '{record.model.name}'. "
            "Unless the model was renamed or replaced, check --previous."
        )
    if late := [issue.id for issue in carried if issue.is_overdue(today)]:
        yield f"Overdue: {', '.join(late)}."
    then, now = ({finding.id: finding for finding in run.findings} for run in (before, record))
    for issue in carried:
        if (name := issue.finding or "") in now:
            same = name in then and then[name].light == now[name].light
            worse = ", and has grown worse" if same and _has_worsened(then[name], now[name]) else ""
            when = "still" if same else "now"
            yield f"{issue.id} is about {name}, which is {when} {now[name].light}{worse}."
        elif name:
            yield f"{issue.id} is about {name}, which is not among this run's findings."


def _last_review(previous: Path) -> tuple[Record, list[Issue], PreviousReview]:
    record, assessment, link = last_review(previous)
    if assessment is None:
        raise InputError(
            f"{previous}: has no signed assessment, so its issues are not known. "
            "Add it with `governance signoff --assessment`, or leave out --previous."
        )
    issues = [issue.model_copy(update={"raised": issue.raised or link.dated}) for issue in assessment.issues]
    return record, issues, link


def _carried(issue: Issue, today: date) -> Issue:
    missed = issue.overdue_since or (issue.due if issue.is_overdue(today) else None)
    return issue.model_copy(update={"overdue_since": missed})


def _draft_issues(
    record: Record, before: Record | None, earlier: Sequence[Issue], last_number: int
) -> Iterator[Issue]:
    """Yield a draft issue for each finding that needs one.

    Numbering continues from the last review, so that an id names the same issue in every review.
    """
    ids = count(last_number + 1)
    still_open = {issue.finding for issue in earlier if issue.status == "open"}
    known = {
        finding.id: finding
        for finding in (() if before is None else before.findings)
        if finding.id in still_open
    }
    for finding in worst_first(record.findings):
        if not finding.is_clear and (finding.id not in known or _has_worsened(known[finding.id], finding)):
            text = escaped(finding.explanation)
            yield Issue(
                id=f"V-{next(ids)}", title=issue_title(record, finding), text=text, finding=finding.id
            )


def _has_worsened(then: Finding, now: Finding) -> bool:
    """Whether a finding has a newly failing segment, a worse light or a wider miss than before."""

    def ranks(finding: Finding) -> dict[Segment | None, int]:
        lights = {check.measurement.segment: check.light for check in finding.checks} or {None: finding.light}
        return {place: {"green": 0, "red": 2}.get(light, 1) for place, light in lights.items()}

    was = ranks(then)
    earlier = {
        (check.measurement.metric, check.measurement.segment): check.measurement for check in then.checks
    }
    unmet = (check.measurement for check in now.checks if check.light != "green")
    return any(rank > was.get(place, 0) for place, rank in ranks(now).items()) or any(
        _is_further_out(earlier.get((measurement.metric, measurement.segment)), measurement, now)
        for measurement in unmet
    )


def _is_further_out(then: Measurement | None, now: Measurement, finding: Finding) -> bool:
    """Whether the interval has moved clear of the last one, on a side where the value misses a limit."""
    if then is None or then.low is None or then.high is None:
        return False
    if now.value is None or now.low is None or now.high is None:
        return False
    return any(
        (rule.at_least is not None and now.value < rule.at_least and now.high < then.low)
        or (rule.at_most is not None and now.value > rule.at_most and now.low > then.high)
        for rule in (finding, finding.warn or finding)
    )


def _areas() -> Iterator[str]:
    yield "\nareas:\n"
    for name, question in _AREAS.items():
        yield f"  # {question}\n{_item({'name': name, 'rating': None, 'text': None})}"


def _caveats(record: Record) -> Iterator[str]:
    if record.caveats:
        yield "\n# The run's gravest caveats, which may deserve an issue or a word under Limitations:\n"
    for caveat in main_caveats(record.caveats, _MOST_CAVEATS):
        text = "".join(char if char.isprintable() else " " for char in caveat.text)
        yield textwrap.fill(text, 100, initial_indent="# - ", subsequent_indent="#   ") + "\n"


def _issues(carried: Sequence[Issue], drafted: Sequence[Issue]) -> Iterator[str]:
    if not carried and not drafted:
        example = {"id": "V-1", "title": None, "severity": None, "owner": None, "due": None, "status": "open"}
        yield "\n# Every finding is green. To add an issue of your own, replace [] with lines like these:\n"
        yield textwrap.indent(_item(example), "#")
    yield "\nissues:\n" if carried or drafted else "issues: []\n"
    for title, issues in (
        (
            "Carried forward. Delete none. To close one, set `status: closed`, `closed_on` and `evidence`.",
            carried,
        ),
        ("From this run's findings", drafted),
    ):
        yield f"  # {title}\n" if issues else ""
        for issue in issues:
            fields = issue.model_dump()
            blank = ("severity", "owner", "due")
            yield _item({key: value for key, value in fields.items() if value is not None or key in blank})


def _previous(link: PreviousReview | None) -> Iterator[str]:
    if link:
        yield "\n# The review that this one follows. Leave this part as it is.\n"
        yield _yaml({"previous": link.model_dump(exclude_defaults=True)})


def _item(fields: Mapping[str, object]) -> str:
    return _yaml({"key": [{key: _styled(value) for key, value in fields.items()}]}).removeprefix("key:\n")


def _yaml(tree: Mapping[str, object]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 100
    yaml.indent(sequence=4, offset=2)
    yaml.representer.ignore_aliases = lambda value: not isinstance(value, dict | list)
    yaml.dump(tree, text)
    return text.getvalue()


def _styled(value: object) -> object:
    """Keep the line breaks of Markdown as they were typed, where a block can hold them."""
    if (
        isinstance(value, str)
        and "\n" in value
        and value.replace("\n", "").isprintable()
        and value[0] not in " \n"
    ):
        return LiteralScalarString(value.rstrip("\n") + "\n")
    return value


def _is_assessment(file: Path) -> bool:
    try:
        return not {"summary", "areas", "issues"}.isdisjoint(yamlfile.read(file)[0])
    except InputError:
        return file.stat().st_size == 0
