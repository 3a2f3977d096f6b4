"""A trained ensemble's folder: its format, and scoring from it without torch or scikit-learn."""

from governance.models.bundle.model import load_bundle

__all__ = ["load_bundle"]
