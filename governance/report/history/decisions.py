"""What people have decided about a model, across all of its runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from governance.record import Record, Signoff
from governance.report.conclusion import STANDINGS, standing
from governance.report.history.runs import RunSummary
from governance.report.wording import day, in_utc

_VERBS = {"approve": "approved", "approve_with_conditions": "approved with conditions", "reject": "rejected"}
_STYLES = {"rejected": "no_go", "approved": "go", "approved_with_conditions": "go_with_conditions"}


@dataclass(frozen=True)
class Opinion:
    """One sign-off, with the run that it is about."""

    signoff: Signoff
    key_id: str | None
    run: RunSummary

    def sentence(self) -> str:
        signoff = self.signoff
        unsigned = "" if self.key_id else ", without a signature"
        return (
            f"{signoff.name} ({signoff.role}) {_VERBS[signoff.verdict]} on "
            f"{day(in_utc(signoff.dated))}{unsigned}."
        )


@dataclass(frozen=True)
class ModelDecision:
    code: str
    opinions: Sequence[Opinion] = ()
    """Those that it rests on."""
    remark: str = ""

    @property
    def label(self) -> str:
        return STANDINGS[self.code]

    @property
    def style(self) -> str:
        return "go_with_conditions" if self.lacks_a_validator else _STYLES.get(self.code, "undecided")

    @property
    def lacks_a_validator(self) -> bool:
        return self.code.startswith("approved") and not _has_validator(self.opinions)

    @property
    def grounds(self) -> str:
        return " ".join(filter(None, [*(opinion.sentence() for opinion in self.opinions), self.remark]))


def is_same_model(first: Record, second: Record) -> bool:
    """Compare two runs of one name by their model's file or, if either has none, by its version."""
    hashes = _model_sha256(first), _model_sha256(second)
    return hashes[0] == hashes[1] if all(hashes) else first.model.version == second.model.version


def model_decision(runs: Sequence[RunSummary]) -> ModelDecision:
    """Return the decision on the model of the last run. A later run that nobody judged changes nothing."""
    own = [run for run in runs if is_same_model(run.record, runs[-1].record)]
    opinions = sorted(_opinions(own), key=lambda opinion: in_utc(opinion.signoff.dated))
    if rejections := [opinion for opinion in opinions if _is_standing_rejection(opinion, opinions)]:
        return ModelDecision("rejected", rejections)
    if not opinions:
        return ModelDecision("not_signed_off", remark=_of_another_model(runs))
    judged = opinions[-1].run
    latest = {(each.signoff.role, each.signoff.name): each for each in opinions if each.run is judged}
    current = [opinion for opinion in latest.values() if opinion.signoff.verdict != "reject"]
    remark = "" if judged is runs[-1] else f"That was about the run {judged.name}."
    code = standing([opinion.signoff for opinion in current], judged.record.policy.approvals)
    if code.startswith("approved") and not _has_validator(current):
        remark = f"No validator has given an opinion. {remark}".rstrip()
    return ModelDecision(code, current, remark)


def _has_validator(opinions: Sequence[Opinion]) -> bool:
    return any(opinion.signoff.role == "validator" for opinion in opinions)


def _model_sha256(record: Record) -> str | None:
    model = record.input("model")
    return model.sha256 if model and not (record.model.score_column or record.model.grade_column) else None


def _opinions(runs: Sequence[RunSummary]) -> Iterator[Opinion]:
    """Yield each sign-off, and each rejection of the same model in a run that has been replaced."""
    signed = [Opinion(each.signoff, each.key_id, run) for run in runs for each in run.judgements.signoffs]
    yield from signed
    seen = [opinion.signoff for opinion in signed]
    for run in runs:
        model = run.record.input("model")
        for rejection in run.judgements.rejections:
            if model and rejection.model_sha256 == model.sha256 and rejection.signoff not in seen:
                seen.append(rejection.signoff)
                yield Opinion(rejection.signoff, rejection.key_id, run)


def _is_standing_rejection(opinion: Opinion, opinions: Sequence[Opinion]) -> bool:
    """Whether it is a rejection that nobody has withdrawn, by approving another run in the same role."""
    rejection = opinion.signoff
    return rejection.verdict == "reject" and not any(
        later.signoff.verdict != "reject"
        and later.signoff.role == rejection.role
        and later.signoff.record_sha256 != rejection.record_sha256
        and in_utc(later.signoff.dated) > in_utc(rejection.dated)
        # An unsigned approval does not lift a signed rejection.
        and (later.key_id or not opinion.key_id)
        for later in opinions
    )


def _of_another_model(runs: Sequence[RunSummary]) -> str:
    """Say what was decided about an earlier version, which does not carry over."""
    judged = [position for position, run in enumerate(runs) if run.judgements.signoffs]
    if not judged:
        return ""
    version, earlier = runs[judged[-1]].record.model.version, model_decision(runs[: judged[-1] + 1])
    is_named = version and version != runs[-1].record.model.version
    which = f"version {version}" if is_named else "the earlier one"
    return f"The model has changed. The decision on {which} was: {earlier.label.lower()}."
