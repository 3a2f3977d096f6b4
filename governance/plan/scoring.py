"""The keys that say where a row's score is, and what makes it an alert."""

from pydantic import Field

from governance.yamlfile import Section, Text


class Scoring(Section):
    score: Text | None = None
    """For a holdout that is already scored: the column that holds the scores."""
    threshold: float | None = Field(None, ge=0, le=1)
    """A row is an alert if its final score is at or above this. A bundle brings its own."""
