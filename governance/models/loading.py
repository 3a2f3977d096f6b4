"""Choose the adapter for a path or an object."""

import importlib
import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from governance.errors import InputError, suggest
from governance.models.base import Model
from governance.models.doubts import UncoveredFiles
from governance.models.formats import format_of
from governance.models.function import FunctionModel, ImportedModel
from governance.models.guard import Guarded
from governance.models.identity import locate_model, uncovered
from governance.models.libraries import packages_of
from governance.models.mlflow import MANIFEST, native_file
from governance.models.request import Request
from governance.models.source import Imports, Source, find_source
from governance.plan.model import ModelSpec, is_points_table

_NOT_FOR_A_BUNDLE = (
    "features",
    "output",
    "event_class",
    "categories",
    "missing_value",
    "rounds",
    "input",
    "base_margin",
)
_SCORING_STEP = re.compile(r"_?(inplace_)?predict(_proba)?|(get_)?booster_?|.*iteration.*|classes_")


def load_model(
    spec: ModelSpec,
    base: Path,
    positive: str | None = None,
    *,
    section: str = "model",
    header: Sequence[str] = (),
) -> Model:
    """Load the model at `spec.path`.

    `positive` is the holdout's label of an event, and `header` is its columns.
    """
    if spec.path is None:
        raise InputError(f"{section}.path: is missing. Give a bundle, a model file or module:function.")
    if source := find_source(spec.path, base):
        request = Request(spec, spec.path, section, positive, header)
        return Guarded(_from_source(source, base, request), request)
    path = locate_model(spec.path, base)
    request = Request(spec, str(path), section, positive, header)
    request.refuse_keys("a model that is not a function", "files")
    if (path / MANIFEST).is_file():
        path, request = native_file(path, request)
    return Guarded(_from_bundle(path, request) if path.is_dir() else _from_file(path, request), request)


def wrap_model(
    estimator_or_callable: object,
    spec: ModelSpec,
    positive: str | None = None,
    *,
    section: str = "model",
    header: Sequence[str] = (),
) -> Model:
    """Adapt a fitted estimator, a booster or a function."""
    own_name = getattr(estimator_or_callable, "__name__", type(estimator_or_callable).__name__)
    request = Request(spec, spec.name or own_name, section, positive, header)
    return Guarded(_from_object(estimator_or_callable, request), request)


def _from_bundle(folder: Path, request: Request) -> Model:
    from governance.models.bundle import load_bundle

    if inner := next(folder.glob(f"*/{MANIFEST}"), None):
        raise request.refusal(f"holds an MLflow model. Give that model's own folder, {inner.parent}.")
    if not request.spec.is_probability:
        key = request.key("scale" if request.spec.scale else "master_scale")
        raise request.refusal(f"is a bundle, which gives probabilities, but {key} is for points. Remove it.")
    if request.spec.negative_sampling_rate is not None:
        raise request.refusal(
            f"is a bundle, whose scores are already corrected. {request.key('negative_sampling_rate')} "
            "would correct them twice: remove it."
        )
    request.refuse_keys("a bundle", *_NOT_FOR_A_BUNDLE)
    return load_bundle(folder, unseen_categories=request.spec.unseen_categories)


def _from_points_table(path: Path, request: Request) -> Model:
    from governance.models.points_table.model import PointsTable

    request.refuse_keys("a points table", *(key for key in _NOT_FOR_A_BUNDLE if key != "features"))
    return PointsTable(path, request)


def _from_file(path: Path, request: Request) -> Model:
    if is_points_table(path.name):
        return _from_points_table(path, request)
    name = format_of(path)
    if name == "skops":
        from governance.models import skops

        opened = _from_object(skops.read(path, request), request, allow_function=False)
        opened.libraries += ("skops", "scikit-learn")
        return opened
    with request.blaming("cannot be loaded", "Save it again."):
        model: Model = importlib.import_module(f"governance.models.{name}").load(path, request)
    return model


def _from_source(source: Source, base: Path, request: Request) -> Model:
    imports = Imports(source)
    with imports.active():
        with request.blaming(
            "failed while it was imported", f"Correct {source.file}, or install what it needs."
        ):
            module = importlib.import_module(source.module)
        try:
            target = reduce(getattr, source.attribute.split("."), module)
        except AttributeError as error:
            public = [name for name, value in vars(module).items() if callable(value) and name[0] != "_"]
            raise request.refusal(
                f"{source.file} defines no '{source.attribute}'. {suggest(source.attribute, public)}"
            ) from error
        model = ImportedModel(_from_object(target, request), imports)
    if request.spec.files and (left := uncovered(imports.files().values(), source, request.spec.files, base)):
        model.assumptions += (UncoveredFiles(tuple(left)),)
    return model


def _from_object(model: object, request: Request, *, allow_function: bool = True) -> Model:
    libraries = packages_of(type(model))
    with request.blaming("cannot be used", "Give a fitted classifier."):
        for name in ("xgboost", "lightgbm", "catboost"):
            if name in libraries and not _scores_its_own_way(model, name):
                adapted: Model = importlib.import_module(f"governance.models.{name}").wrap(model, request)
                return adapted
            if name in libraries and (name == "catboost" or "sklearn" not in libraries):
                raise request.refusal(
                    f"is a {type(model).__name__}, which changes how {name} scores. Give a function that "
                    f"calls it as production does, and list its columns under {request.key('features')}."
                )
        if "sklearn" in libraries or hasattr(model, "predict_proba"):
            from governance.models.sklearn import ScikitLearnModel

            return ScikitLearnModel(model, request)
        if callable(model) and allow_function:
            return FunctionModel(model, request)
    raise request.refusal(
        f"is a {type(model).__name__}, not a model. Give a fitted classifier, a booster or a function."
    )


def _scores_its_own_way(model: object, library: str) -> bool:
    """Whether a subclass, a mixin or a patch replaces a step of scoring, so that the trees alone won't do."""
    foreign = [
        kind for kind in type(model).__mro__ if kind.__module__.partition(".")[0] not in (library, "sklearn")
    ]
    names = {name for kind in foreign for name in vars(kind)}
    names.update(name for name, held in vars(model).items() if callable(held))
    return any(_SCORING_STEP.fullmatch(name) for name in names)
