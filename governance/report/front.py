"""What goes on page one, given how much room there is."""

from dataclasses import dataclass

from governance.record import Caveat, Finding, Record
from governance.report.verdict import blocks, main_caveats, worst_first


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
    Room(24, 8, 8, headlines=False),
    Room(16, 4, 5, headlines=False),
    Room(14, 3, 4, headlines=False),
    Room(12, 3, 3, headlines=False),
    Room(10, 2, 3, headlines=False, characters=320),
    Room(7, 2, 2, headlines=False, characters=320),
    Room(5, 1, 2, headlines=False, characters=240),
    Room(3, 1, 1, headlines=False, characters=160),
    Room(1, 0, 0, headlines=False, characters=80),
)


@dataclass(frozen=True)
class Front:
    room: Room
    findings: list[Finding]
    other_findings: list[Finding]
    obstacles: list[Finding]
    conditions: list[Finding]
    caveats: list[Caveat]


def front_page(record: Record, room: Room) -> Front:
    ranked = worst_first(record.findings)
    return Front(
        room=room,
        findings=ranked[: room.rows],
        other_findings=ranked[room.rows :],
        obstacles=[finding for finding in ranked if blocks(finding)],
        conditions=[finding for finding in ranked if finding.status != "pass" and not blocks(finding)],
        caveats=main_caveats(record, room.caveats),
    )
