"""Models of every kind behind one interface. A library is imported only when its format is used."""

from governance.models.base import Model, Scores, ViewName
from governance.models.guard import alike
from governance.models.identity import Identity, identify, identify_at, locate_model, with_path
from governance.models.loading import load_model, wrap_model

__all__ = [
    "Identity",
    "Model",
    "Scores",
    "ViewName",
    "alike",
    "identify",
    "identify_at",
    "load_model",
    "locate_model",
    "with_path",
    "wrap_model",
]
