"""Models of every kind behind one interface. A library is imported only when its format is used."""

from governance.models.base import Model, Scores, ViewName
from governance.models.loading import load_model, locate_model, wrap_model

__all__ = ["Model", "Scores", "ViewName", "load_model", "locate_model", "wrap_model"]
