"""Link an assessment to the review before it, so that an open issue can be closed but not deleted."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date

from governance.digests import digest_bytes
from governance.record.assessment import Assessment, CarriedIssue, PreviousReview
from governance.yamlfile import LoadedFile

_HOW_TO_CLOSE = "To close it, give it `status: closed`, a `closed_on` date and `evidence`."


def link_to(
    assessment: Assessment | None, *, model: str, dated: date, record: str, package: str | None
) -> PreviousReview:
    """Describe a review for the one that follows it. `record` and `package` are SHA-256 hashes."""
    issues = assessment.issues if assessment else ()
    numbers = [int(match[1]) for issue in issues if (match := re.fullmatch(r"v-([0-9]{1,9})", issue.key))]
    if assessment and assessment.previous:
        numbers.append(assessment.previous.last_number)
    link = PreviousReview(
        model=model,
        dated=dated,
        record=record,
        package=package,
        last_number=max(numbers, default=0),
        open_issues=tuple(
            CarriedIssue(**issue.model_dump(include=set(CarriedIssue.model_fields)))
            for issue in issues
            if issue.status == "open"
        ),
    )
    return link.model_copy(update={"checksum": _checksum(link)})


def link_faults(document: LoadedFile[Assessment]) -> Iterator[str]:
    """Yield what is wrong with the link that an assessment itself holds."""
    link = document.content.previous
    if link is None:
        return
    if link.checksum != _checksum(link):
        yield (
            f"{document.file.locate(('previous',))}: has been edited. It records the last review, so put it "
            "back as it was, or draft it again with `governance assess --previous`."
        )
    yield from lost_issues(document, link.open_issues)


def lost_issues(document: LoadedFile[Assessment], carried: Sequence[CarriedIssue]) -> Iterator[str]:
    """Yield a fault for each of the last review's open issues that is gone, or closed without proof."""
    issues = document.content.issues
    positions = {issue.key: position for position, issue in enumerate(issues)}
    for earlier in carried:
        position = positions.get(earlier.key)
        if position is None:
            yield (
                f"{document.file.locate(('issues',))}: {earlier.id} ({earlier.title}) was open at the last "
                f"review, and is missing. Put it back. {_HOW_TO_CLOSE}"
            )
        elif issues[position].status == "closed" and not (
            issues[position].closed_on and issues[position].evidence
        ):
            yield (
                f"{document.file.locate(('issues', position, 'status'))}: {earlier.id} was open at the last "
                "review, so closing it needs a `closed_on` date and `evidence` of what was done."
            )


def closure_faults(document: LoadedFile[Assessment], today: date) -> Iterator[str]:
    """Yield a fault for each closing date that cannot be true on the day of signing."""
    for position, issue in enumerate(document.content.issues):
        if issue.closed_on is None:
            continue
        place = document.file.locate(("issues", position, "closed_on"))
        if issue.status == "open":
            yield f"{place}: {issue.id} is still open. Write `status: closed`, or remove the date."
        elif issue.raised and (issue.raised - issue.closed_on).days > 1:
            yield f"{place}: {issue.closed_on} is before {issue.id} was raised, on {issue.raised}."
        # East of Greenwich, the signer's day can be one ahead of UTC.
        elif (issue.closed_on - today).days > 1:
            yield f"{place}: {issue.closed_on} is in the future. Keep {issue.id} open until it is put right."


def _checksum(link: PreviousReview) -> str:
    """Hash the link's values, so that an edit shows. A key that a later release adds needs a default."""
    values = link.model_dump(mode="json", exclude={"checksum"}, exclude_defaults=True)
    return digest_bytes(" ".join(json.dumps(values, sort_keys=True).split()).encode()).sha256
