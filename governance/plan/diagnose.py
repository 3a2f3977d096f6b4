"""The plan's `diagnose` section."""

from typing import Annotated

from pydantic import Field

from governance.yamlfile import Filled, Section, Text


class Diagnose(Section):
    columns: Annotated[tuple[Text, ...] | None, Filled] = Field(None, min_length=1)
    """The columns to search. Default: the model's features, else the columns that have no role."""
