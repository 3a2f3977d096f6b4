"""From a tallied holdout to the best thresholds, or to the limits that conflict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np

from governance.analyses import REGISTRY
from governance.policy import Policy
from governance.record import Costs, Finding
from governance.record.scoring import ThresholdBy
from governance.record.vocabulary import verbatim
from governance.stats.intervals import Undefined
from governance.stats.ladder import Ladder
from governance.threshold_search.choice import Range, TradeOffPoint
from governance.threshold_search.holdout import MovableHoldout, Name, Setting
from governance.threshold_search.limits import Limit, LimitJudge, threshold_of
from governance.threshold_search.search import Search
from governance.threshold_search.testing import run_around, stops_between
from governance.threshold_search.worth import Curves

Cuts = Mapping[Name, float | ThresholdBy]

MOST_SEARCHED = 4
TRADE_OFF_RECALLS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)


@dataclass(frozen=True)
class Chosen:
    search: Search
    """With the limits that were met or, if none will do, with all of them."""
    setting: Setting | None
    limits: Sequence[Limit]
    """Every limit of the policy."""
    conflict: Sequence[Limit] = ()

    @property
    def cuts(self) -> dict[Name, float | ThresholdBy]:
        cuts: dict[Name, float | ThresholdBy] = {}
        for name, positions in (self.setting or {}).items():
            cut, values = self.search.cuts[name], self.search.ladder.thresholds[list(positions)].tolist()
            if isinstance(cut, ThresholdBy):
                default = {} if cut.default is None else {"default": values[-1]}
                cuts[name] = ThresholdBy(
                    by=cut.by, values=dict(zip(cut.values, values, strict=False)), **default
                )
            else:
                cuts[name] = values[0]
        return cuts


def searched_names(policy: Policy, cuts: Sequence[Name], costs: Costs | None) -> list[Name]:
    """A threshold that no requirement and no cost is about stays as the plan has it."""
    named = [threshold_of(requirement) for requirement in policy.requirements]
    return list(dict.fromkeys([*named, *([*cuts, *costs.bands] if costs and costs.bands else ())]))


def choose(
    holdout: MovableHoldout, ladder: Ladder, policy: Policy, cuts: Cuts, unplaced: Sequence[Name] = ()
) -> Chosen:
    """`unplaced` are the thresholds that the plan has no value for, so that their order is open."""
    subject = holdout.subject
    costs = subject.get("costs") if subject.get("amounts") is not None else None
    judge = LimitJudge(holdout, policy, (costs and costs.currency) or "")
    start = {
        name: tuple(map(ladder.position, cut.cuts if isinstance(cut, ThresholdBy) else [cut]))
        for name, cut in cuts.items()
    }
    curves = {name: Curves.of(holdout, name, len(start[name]), len(ladder)) for name in start}
    searched = searched_names(policy, list(cuts), subject.get("costs"))
    limits = judge.limits(cuts, start)
    searches = [
        Search(judge, ladder, cuts, {name: start[name] for name in order}, searched, curves, costs, limits)
        for order in _orders(start, unplaced, searched)
    ]

    def best(kept: Sequence[Limit]) -> Chosen | None:
        tried = (replace(search, limits=kept) for search in searches)
        met = [(search, setting) for search in tried if (setting := search.best())]
        return Chosen(*max(met, key=lambda pair: pair[0].value(pair[1])), limits) if met else None

    chosen = best(limits)
    blocking = [limit for limit in limits if limit.requirement.severity == "blocking"]
    if chosen is None and 0 < len(blocking) < len(limits) and (chosen := best(blocking)):
        for name in dict.fromkeys(limit.requirement.id for limit in limits if limit not in blocking):
            advisory = [limit for limit in limits if limit.requirement.id == name]
            chosen = best([*chosen.search.limits, *advisory]) or chosen
    if chosen and chosen.setting:
        return replace(chosen, setting=chosen.search.rounded(chosen.setting))
    conflict = blocking or limits
    for limit in reversed(conflict):
        others = [other for other in conflict if other is not limit]
        if others and best(others) is None:
            conflict = others
    return Chosen(searches[0], None, limits, conflict)


def _orders(start: Setting, unplaced: Sequence[Name], searched: Sequence[Name]) -> Iterator[Sequence[Name]]:
    """Yield the orders of the bands, from the loosest, that the plan's values leave open."""
    ranks = {name: float(np.mean(positions)) for name, positions in start.items()}
    usual = sorted(start, key=ranks.__getitem__)
    slots = [place for place, name in enumerate(usual) if name in searched]
    for names in permutations(usual[slot] for slot in slots):
        order = list((dict(enumerate(usual)) | dict(zip(slots, names, strict=True))).values())
        if all(low <= high for low, high in pairwise(ranks[name] for name in order if name not in unplaced)):
            yield order


def ranges(search: Search, setting: Setting) -> Iterator[Range]:
    for name in (name for name in setting if name in search.searched):
        cut, last = search.cuts[name], len(search.ladder) - 1
        markets = [*cut.values, None] if isinstance(cut, ThresholdBy) else [None]
        for market, position in enumerate(setting[name]):
            loosest, strictest = search.range(setting, name, market)
            ends = [
                None if at in (0, last) else float(search.ladder.thresholds[at])
                for at in (loosest, strictest)
            ]
            low, high = ends[:: -1 if search.ladder.safer else 1]
            chosen = float(search.ladder.thresholds[position])
            yield Range(threshold=name, market=markets[market], chosen=chosen, low=low, high=high)


def trade_off(holdout: MovableHoldout, chosen: Chosen) -> Iterator[TradeOffPoint]:
    """Yield a dozen values of each threshold, from the fewest alerts to the most."""
    search = chosen.search
    base = chosen.setting or search.start
    for name in (name for name in base if name in search.searched):
        path = search.path(name)
        caught = np.take_along_axis(search.curves[name].caught, path, axis=1).sum(0)
        steps = []
        for recall in TRADE_OFF_RECALLS:
            gaps = np.abs(caught / max(caught[0], 1e-300) - recall)
            near = np.flatnonzero(gaps <= gaps.min() + 0.01)
            steps.append(min(near, key=lambda step: (search.ladder.digits(path[0, step]), gaps[step])))
        shown = {tuple(path[:, step].tolist()) for step in steps}
        for positions in sorted(shown | {base[name]} if chosen.setting else shown, key=sum, reverse=True):
            setting, values = {**base, name: positions}, search.ladder.thresholds[list(positions)]
            own = (limit for limit in chosen.limits if limit.threshold == name)
            unmet = (limit.requirement.id for limit in own if not search.judge.passes(limit, setting))
            yield TradeOffPoint(
                threshold=name,
                low=values.min(),
                high=values.max(),
                unmet=list(dict.fromkeys(unmet)),
                is_chosen=bool(chosen.setting) and positions == base[name],
                **_figures(holdout, setting, name),
            )


def _figures(holdout: MovableHoldout, setting: Setting, name: Name) -> dict[str, float | None]:
    """Net utility counts the stricter bands at their own costs, so it needs them to lie above this one."""
    names = list(setting)
    above = {
        other: tuple(max(at, *setting[name]) for at in setting[other])
        for other in names[names.index(name) + 1 :]
        if min(setting[other]) < min(setting[name])
    }
    subject, figures = holdout.moved(None, {**setting, **above}), {}
    for metric in ("recall", "precision", "alert_rate", "net_utility"):
        try:
            figures[metric] = REGISTRY[metric].estimate(subject, threshold=name).value
        except Undefined:
            figures[metric] = None
    return figures


def account_of(search: Search, limit: Limit) -> tuple[Finding, str]:
    """Return a limit's finding at its best, and say where it passes when it stands alone."""
    allowed, last = search.alone(limit), len(search.ladder) - 1
    stops = np.flatnonzero(allowed).tolist()[:: max(int(allowed.sum()) // 8, 1)] or stops_between(0, last)
    findings = (search.judge.finding(limit, search.level_with(limit.threshold, stop)) for stop in stops)
    finding, segment = max(findings, key=_nearness), limit.requirement.segment
    subject = verbatim(limit.requirement.id)
    if limit.market is not None and segment:
        subject += f", where {verbatim(segment.column)} is '{segment.value}',"
    if not allowed.any():
        return finding, f"{subject} passes at no threshold. At best: {verbatim(finding.explanation)}"
    ends = run_around(allowed, int(np.argmax(allowed)))[0], int(np.flatnonzero(allowed)[-1])
    low, high = (
        None if at in (0, last) else search.ladder.thresholds[at]
        for at in ends[:: -1 if search.ladder.safer else 1]
    )
    which = "the threshold" + (f" '{limit.threshold}'" if limit.threshold else "")
    others = (
        " while the stricter thresholds are as in the plan"
        if limit.spans_bands and list(search.start)[-1] != limit.threshold
        else ""
    )
    return finding, f"{subject} passes where {which} is {span_text(low, high)}{others}."


def span_text(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return (
            f"{low:.15g} or more"
            if low is not None
            else "anything"
            if high is None
            else f"{high:.15g} or less"
        )
    return f"from {low:.15g} to {high:.15g}" if low < high else f"{low:.15g} only"


def _nearness(finding: Finding) -> float:
    """How far inside its limits the evidence of a finding's worst segment is."""
    measurement = finding.checks[0].measurement
    low, high = (
        (measurement.low, measurement.high) if finding.evidence == "interval" else [measurement.value] * 2
    )
    if low is None or high is None:
        return -np.inf
    above = np.inf if finding.at_least is None else low - finding.at_least
    return min(above, np.inf if finding.at_most is None else finding.at_most - high)
