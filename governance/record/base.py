"""What every part of the record has in common."""

from pydantic import BaseModel, ConfigDict, Field

Omitted = Field(exclude_if=lambda value: value is None)
"""For a key of a plan or policy that the record keeps: a blank one is refused, so none is written."""


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
