"""Open a skops file without running anything that it holds."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

from governance.errors import missing_extra
from governance.models.request import Request

TRUSTED = frozenset(
    {
        "collections.OrderedDict",
        "collections.defaultdict",
        "builtins.object",
        "functools.partial",
        "numpy.dtype",
        "numpy.number",
        "scipy.interpolate._bsplines.BSpline",
        "scipy._lib.array_api_compat.numpy._aliases.asarray",
        "sklearn._loss.loss.HalfTweedieLossIdentity",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.calibration._TemperatureScaling",
        "sklearn.compose._column_transformer._RemainderColsList",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.feature_selection._mutual_info.mutual_info_classif",
        "sklearn.feature_selection._univariate_selection.chi2",
        "sklearn.feature_selection._univariate_selection.f_classif",
        "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
        "sklearn.gaussian_process.kernels.ConstantKernel",
        "sklearn.gaussian_process.kernels.DotProduct",
        "sklearn.gaussian_process.kernels.Matern",
        "sklearn.gaussian_process.kernels.Product",
        "sklearn.gaussian_process.kernels.RBF",
        "sklearn.gaussian_process.kernels.Sum",
        "sklearn.gaussian_process.kernels.WhiteKernel",
        "sklearn.impute._iterative.IterativeImputer",
        "sklearn.impute._iterative._ImputerTriplet",
        "sklearn.metrics._classification.accuracy_score",
        "sklearn.metrics._classification.balanced_accuracy_score",
        "sklearn.metrics._classification.brier_score_loss",
        "sklearn.metrics._classification.f1_score",
        "sklearn.metrics._classification.fbeta_score",
        "sklearn.metrics._classification.log_loss",
        "sklearn.metrics._classification.matthews_corrcoef",
        "sklearn.metrics._classification.precision_score",
        "sklearn.metrics._classification.recall_score",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._ranking.average_precision_score",
        "sklearn.metrics._ranking.roc_auc_score",
        "sklearn.metrics._scorer._CurveScorer",
        "sklearn.metrics._scorer._MultimetricScorer",
        "sklearn.metrics._scorer._PassthroughScorer",
        "sklearn.metrics._scorer._Scorer",
        "sklearn.model_selection._search_successive_halving.HalvingGridSearchCV",
        "sklearn.model_selection._search_successive_halving.HalvingRandomSearchCV",
        "sklearn.model_selection._split.GroupKFold",
        "sklearn.model_selection._split.KFold",
        "sklearn.model_selection._split.RepeatedStratifiedKFold",
        "sklearn.model_selection._split.ShuffleSplit",
        "sklearn.model_selection._split.StratifiedGroupKFold",
        "sklearn.model_selection._split.StratifiedShuffleSplit",
        "sklearn.model_selection._split.StratifiedKFold",
        "sklearn.model_selection._split.TimeSeriesSplit",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
        "sklearn.utils._metadata_requests.MetadataRequest",
        "sklearn.utils._metadata_requests.MethodMetadataRequest",
        "sklearn.utils.validation.check_array",
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRanker",
        "lightgbm.sklearn.LGBMRegressor",
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRanker",
        "xgboost.sklearn.XGBRegressor",
        "xgboost.sklearn.XGBRFClassifier",
        "xgboost.sklearn.XGBRFRegressor",
    }
)
"""Trusted beside skops's own list: data holders and pure functions, none of which reaches the system."""

_SEARCHES = ("sklearn.model_selection._search", "sklearn.model_selection._search_successive_halving")
_FOR_FITTING = ("param_distributions", "param_grid", "cv", "_checked_cv_orig", "scoring", "scorer_")
"""What a search needs only to be fitted. Restoring a SciPy distribution runs code from the file."""
_NONE = {
    "__class__": "str",
    "__module__": "builtins",
    "__loader__": "JsonNode",
    "content": "null",
    "is_json": True,
}


def read(path: Path, request: Request) -> object:
    try:
        import skops.io
    except ImportError as error:
        raise missing_extra(f"{request.name}: a skops file", "skops") from error
    remedy = "Save it again with skops.io.dump, under the version of scikit-learn that is installed here."
    with request.blaming("cannot be opened as a skops file", remedy):
        data = _without_search_settings(path.read_bytes())
        asked = skops.io.get_untrusted_types(data=data)
        if untrusted := sorted(set(asked) - TRUSTED):
            raise request.refusal(
                f"holds types that could run code when it is opened: {', '.join(untrusted)}. If you trust "
                f"them, load it in a function, and set {request.key('path')} to file.py:function."
            )
        return skops.io.loads(data, trusted=asked)


def _without_search_settings(data: bytes) -> bytes:
    """Return the archive with each search's settings blanked, so that they need no trust."""
    searches: list[dict[str, Any]] = []

    def note_search(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("__module__") in _SEARCHES and node.get("__loader__") == "ObjectNode":
            searches.append(node["content"]["content"])
        return node

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        schema = json.loads(archive.read("schema.json"), object_hook=note_search)
        if not searches:
            return data
        for attributes in searches:
            attributes.update({name: _NONE for name in _FOR_FITTING if name in attributes})
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as blanked:
            for name in archive.namelist():
                blanked.writestr(name, json.dumps(schema) if name == "schema.json" else archive.read(name))
    return copy.getvalue()
