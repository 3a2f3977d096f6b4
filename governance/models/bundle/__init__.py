"""A trained ensemble's folder: its format, and scoring from it without torch or scikit-learn."""

from governance.models.bundle.folder import is_bundle
from governance.models.bundle.model import load_bundle

__all__ = ["is_bundle", "load_bundle"]
