"""A local MLflow model folder. Its MLmodel file says which native file to open; MLflow itself is not run."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from governance.digests import members
from governance.models.request import Request

MANIFEST = "MLmodel"
_FLAVOURS = ("xgboost", "lightgbm", "catboost", "sklearn", "onnx")
_PICKLED = ("pickle", "cloudpickle")
_NO_EFFECT = ("validate_features", "strict_shape", "num_threads", "n_jobs", "thread_count", "verbose")


def native_file(folder: Path, request: Request) -> tuple[Path, Request]:
    """Return the model's own file, and the request with what the folder adds to the plan."""
    with request.blaming(f"its {MANIFEST} file is damaged", "Save or download the model again."):
        manifest = YAML(typ="safe").load(folder / MANIFEST)
        name = next((name for name in _FLAVOURS if name in manifest["flavors"]), None)
        if name is None:
            raise request.refusal(
                f"is an MLflow model of the flavours {', '.join(manifest['flavors'])}, which cannot be "
                f"opened without running its code or a pickle. Save it with one of {', '.join(_FLAVOURS)}. "
                "Or, if you trust it, load it in a function, and list the folder under "
                f"{request.key('files')}."
            )
        flavour = manifest["flavors"][name]
        file = folder / flavour["pickled_model" if name == "sklearn" else "data"]
        kind = flavour.get("model_class", f"{name}.")
        if file not in members(folder):
            raise request.refusal(
                f"does not hold {file.name}, which its {MANIFEST} file names. Download the whole folder."
            )
        if file.suffix == ".pkl" or (name == "sklearn" and flavour.get("serialization_format") in _PICKLED):
            raise request.refusal(
                "is an MLflow model that holds a pickle, which can run code when it is opened. "
                "If you trust it, convert it where it was trained:\n"
                "    import mlflow, skops.io\n"
                f"    skops.io.dump(mlflow.{name}.load_model({str(folder)!r}), 'model.skops')"
            )
        if not kind.startswith(f"{name}."):
            raise request.refusal(
                f"is served by the class {kind}, whose code the folder's model file does not hold. "
                f"Load it in a function, and list the folder under {request.key('files')}."
            )
        # MLflow serves a Booster with every round, and an estimator up to its best.
        served = None if name != "xgboost" else "best" if kind.startswith("xgboost.sklearn.") else "all"
        return file, replace(
            request,
            folder=folder,
            signature=_columns(manifest),
            served_rounds=served,
            served_range=_served_range(manifest, name, file, request),
            served_by_position=name in ("xgboost", "lightgbm"),
        )


def _served_range(
    manifest: dict[str, Any], flavour: str, file: Path, request: Request
) -> tuple[int, int] | None:
    """Return the rounds that the signature's default params choose. MLflow hands those to `predict`."""
    params = json.loads((manifest.get("signature") or {}).get("params") or "[]")
    defaults = {param["name"]: param["default"] for param in params if param["name"] not in _NO_EFFECT}
    start, end = 0, 0
    if flavour == "xgboost":
        start, end = defaults.pop("iteration_range", None) or (0, 0)
    elif flavour == "lightgbm":
        start, count = max(defaults.pop("start_iteration", 0) or 0, 0), defaults.pop("num_iteration", 0) or 0
        end = start + count if count > 0 else 0
    if switched_on := [name for name, default in defaults.items() if default]:
        raise request.refusal(
            f"has a signature whose params set {', '.join(switched_on)}, which may change the scores that "
            "MLflow serves. Score it in a function as it is served. "
            f"If they change nothing, set {request.key('path')} to its {file.name}."
        )
    return (int(start), int(end)) if start or end else None


def _columns(manifest: dict[str, Any]) -> tuple[str, ...] | None:
    inputs = json.loads((manifest.get("signature") or {}).get("inputs") or "[]")
    names = tuple(column.get("name") for column in inputs if column["type"] != "tensor")
    return names if names and all(isinstance(name, str) for name in names) else None
