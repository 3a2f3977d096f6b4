"""The record types of drift and estimates, until their analyses import them directly."""

from governance.record.drift import Moved
from governance.record.estimates import Estimates

__all__ = ["Estimates", "Moved"]
