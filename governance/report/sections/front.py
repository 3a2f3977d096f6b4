"""What goes on page one, given how much room there is."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.record import Caveat, Finding, Record
from governance.report.verdict import (
    blocks,
    changed_checks,
    is_condition,
    is_fragile,
    main_caveats,
    other_caveats,
    worst_first,
)

_LONGEST_ID = 48
_TOLD_ELSEWHERE = ("outcomes_worsened", "fragile", "not_rejected")
"""Page one gives the first of these checks a heading of its own, and marks the others' findings."""


@dataclass(frozen=True)
class Room:
    """The most of each thing that page one may hold."""

    rows: int
    reasons: int
    caveats: int
    headlines: bool = True
    contents: bool = False
    characters: int = 420


ON_SCREEN = Room(16, 6, 6)
# The PDF takes the first of these that fits on one page, and then as many more rows as still fit.
ON_PAPER = (
    Room(24, 8, 8, contents=True),
    Room(24, 8, 8),
    Room(13, 6, 5),
    Room(9, 5, 4),
    Room(7, 4, 3),
    Room(7, 3, 3, headlines=False, characters=320),
    Room(7, 2, 2, headlines=False, characters=320),
    Room(5, 1, 2, headlines=False, characters=240),
    Room(3, 1, 1, headlines=False, characters=160),
    Room(1, 0, 0, headlines=False, characters=80),
)
# A review's table of requirements gives way first, because its grid and its reasons say what has changed.
_IN_REVIEW = (
    Room(24, 8, 8, contents=True),
    Room(12, 6, 4, headlines=False),
    Room(5, 4, 2, headlines=False),
    Room(2, 4, 1, headlines=False),
    Room(1, 3, 1, headlines=False, characters=320),
    *ON_PAPER[-2:],
)


def rooms_on_paper(record: Record) -> Sequence[Room]:
    return _IN_REVIEW if has_short_form(record) and record.grid else ON_PAPER


@dataclass(frozen=True)
class Front:
    room: Room
    findings: list[Finding]
    other_findings: list[Finding]
    obstacles: list[Finding]
    conditions: list[Finding]
    caveats: list[Caveat]
    more_caveats: int

    def tells(self, finding: Finding) -> bool:
        """Whether page one gives all that this finding's explanation does."""
        if finding not in self.findings or len(finding.id) > _LONGEST_ID:
            return False
        if finding in self.obstacles[: self.room.reasons] + self.conditions[: self.room.reasons]:
            return len(finding.explanation) <= self.room.characters
        return not (
            blocks(finding)
            or is_condition(finding)
            or is_fragile(finding)
            or finding.is_unclear
            or finding.each
            or finding.awaits_labels
        )

    def left_out(self, caveats: Sequence[Caveat]) -> list[Caveat]:
        """Return the caveats that page one shortens or does not hold."""
        caveats = [caveat for caveat in caveats if caveat.topic not in _TOLD_ELSEWHERE]
        return [c for c in caveats if c not in self.caveats or len(c.text) > self.room.characters + 240]


def has_short_form(record: Record) -> bool:
    """Whether its PDF holds only what has changed. A rating system's yearly review needs all its sections."""
    return record.policy.purpose == "review" and record.ratings is None


def front_page(record: Record, room: Room) -> Front:
    ranked = worst_first(record.findings)
    notes = [caveat for caveat in other_caveats(record) if caveat.topic not in _TOLD_ELSEWHERE]
    caveats = main_caveats(notes, room.caveats)
    return Front(
        room=room,
        findings=ranked[: room.rows],
        other_findings=ranked[room.rows :],
        obstacles=[finding for finding in ranked if blocks(finding)],
        conditions=[finding for finding in ranked if is_condition(finding)],
        caveats=caveats,
        more_caveats=len(notes) - len(caveats),
    )


def likely_room(record: Record) -> Room | None:
    """Guess from its lines of text that page one has room for everything. That saves trial layouts."""
    front = front_page(record, ON_PAPER[0])
    texts = [finding.id + finding.explanation for finding in front.obstacles + front.conditions]
    texts += [*(caveat.text for caveat in other_caveats(record)), record.inventory.limitations or ""]
    texts += [name + text for name, text in changed_checks(record)]
    lines = sum(len(text) // 125 + 1.2 for text in texts)
    lines += len(record.grid.rows) + 5 if record.grid else 0
    lines += sum(2.8 if f.each else 2 for f in record.findings)
    return ON_PAPER[0] if lines < 26 else ON_PAPER[1] if lines < 42 else None
