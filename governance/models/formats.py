"""Tell a model file's format from its name and first bytes, and refuse the ones that unpickle."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from governance.errors import InputError

Format = Literal["xgboost", "lightgbm", "catboost", "skops", "onnx"]

_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib", ".jbl", ".sav", ".dill", ".cloudpickle")
_TORCH_SUFFIXES = (".pt", ".pth", ".ckpt")
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n|\([dl]p\d+\n|[}\]]q.")
_COMPRESSED_START = re.compile(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x5d\x00|\x04\x22\x4d\x18|ZF")
"""The compressors that joblib offers."""
_BY_SUFFIX: dict[str, Format] = {".json": "xgboost", ".ubj": "xgboost", ".skops": "skops", ".onnx": "onnx"}


def format_of(path: Path) -> Format:
    try:
        with path.open("rb") as file:
            start = file.read(256)
        archived = zipfile.ZipFile(path).namelist() if start.startswith(b"PK\x03\x04") else []
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: is a damaged or unfinished archive. Copy it again.") from error
    suffix = path.suffix.lower()
    if suffix in _TORCH_SUFFIXES or any(name.endswith("data.pkl") for name in archived):
        raise InputError(
            f"{path}: is a PyTorch file, which holds a pickle and can run code when it is opened. "
            "Export the network to ONNX, or load it in a function and give file.py:function (docs/models.md)."
        )
    if suffix in _PICKLE_SUFFIXES or _PICKLE_START.match(start):
        raise InputError(f"{path}: is a pickle, which can run code when it is opened. {_conversion(path)}")
    if _COMPRESSED_START.match(start):
        raise InputError(
            f"{path}: is compressed. Unpack it, unless it is a joblib pickle, which can run code when it is "
            f"opened. {_conversion(path)}"
        )
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: is a Git LFS pointer, not the model. Run: git lfs pull")
    if "schema.json" in archived:
        return "skops"
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\n", start):
        return "lightgbm"
    if re.match(rb"\{.{0,12}learner", start, re.DOTALL):
        return "xgboost"
    if re.match(rb'CBM1|\{\s*"(ctr_data|features_info)"', start):
        return "catboost"
    if suffix in _BY_SUFFIX and start:
        return _BY_SUFFIX[suffix]
    if start.startswith(b"binf") or suffix == ".xgb":
        raise InputError(
            f"{path}: is in XGBoost's old binary format, which XGBoost 3.1 and later cannot read. "
            "Load it with the XGBoost that trained it, and call save_model('model.json')."
        )
    if path.name == "MLmodel":
        raise InputError(f"{path}: is part of an MLflow model. Give its folder.")
    if suffix == ".py":
        raise InputError(f"{path}: is Python source. Name the function too, as in {path.name}:predict.")
    raise InputError(
        f"{path}: is {'not a model of a known format' if start else 'empty'}. Give a bundle's or an "
        "MLflow model's folder, an XGBoost .json or .ubj file, a LightGBM text file, a .cbm, .skops or .onnx "
        "file, a points table as .csv or .xlsx, or file.py:function."
    )


def _conversion(path: Path) -> str:
    return (
        "If you trust it, convert it where it was trained:\n"
        "    import joblib, skops.io\n"
        f"    skops.io.dump(joblib.load({str(path)!r}), {str(path.with_name('model.skops'))!r})\n"
        "For XGBoost, LightGBM or CatBoost, the model's own save_model does as well."
    )
