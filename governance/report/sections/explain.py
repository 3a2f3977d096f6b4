"""The section on feature importance and stability."""

from governance.report.sections.base import Presenter, leading_features


class ExplainPresenter(Presenter):
    def shown_features(self) -> list[str]:
        """Return the features that matter most."""
        return leading_features(self._find.by_feature("importance"))
