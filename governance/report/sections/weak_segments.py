"""The section on weak segments."""

from governance.record.weak_segments import WeakSegment
from governance.report.sections.base import Presenter, in_readers_words

_KINDS = {
    "blind": "Too many of its events get low scores.",
    "underrated": "It has far more events than its scores imply.",
}


class WeakSegmentsPresenter(Presenter):
    @in_readers_words
    def kind(self, segment: WeakSegment) -> str:
        """Put the kind of weakness that the search recorded into a sentence."""
        return _KINDS.get(segment.kind, "Its high scores are too often wrong.")
