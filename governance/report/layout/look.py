"""Read a firm's logo and templates into the record, so that the report can be redrawn without them."""

import base64
import io
import warnings
from pathlib import Path

from governance.digests import members
from governance.errors import InputError
from governance.plan import ReportSettings
from governance.record import Look

MAX_FILE_BYTES = 250_000
MAX_LOGO_SIDE = 4_000


def load_look(settings: ReportSettings, base: Path) -> Look:
    """Check the plan's `report` section, whose paths are relative to `base`."""
    return Look(
        organisation=settings.organisation,
        logo=_logo(base / settings.logo) if settings.logo else None,
        colour=settings.colour,
        paper=settings.paper,
        templates=_overrides(base / settings.templates) if settings.templates else {},
    )


def _read(path: Path, key: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check {key} in the plan.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: is larger than {MAX_FILE_BYTES // 1000} kB, the most that a record keeps for "
            f"one file of {key}. Make it smaller."
        )
    return data


def _logo(path: Path) -> str:
    from PIL import Image

    data = _read(path, "report.logo")
    too_large = f"{path}: is more than {MAX_LOGO_SIDE:,} pixels wide or high. Scale the logo down."
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), "r", ("PNG", "JPEG")) as image,
        ):
            if max(image.size) > MAX_LOGO_SIDE:
                raise InputError(too_large)
            image.load()
            kind, mode = ("png" if image.format == "PNG" else "jpeg"), image.mode
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{path}: is not a whole PNG or JPEG image. Save the logo as one.") from error
    if mode == "CMYK":
        raise InputError(f"{path}: has CMYK colours, which the archive PDF cannot hold. Save it as RGB.")
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _overrides(folder: Path) -> dict[str, str]:
    from governance.report.layout.templating import check_name, check_syntax

    if not folder.is_dir() or not (files := members(folder)):
        raise InputError(
            f"{folder}: is not a folder with templates in it. Check report.templates in the plan."
        )
    texts = {}
    for file in files:
        name = file.relative_to(folder).as_posix()
        check_name(name, str(file))
        try:
            texts[name] = _read(file, "report.templates").decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{file}: is not UTF-8 text. Save it as UTF-8.") from error
        check_syntax(texts[name], str(file))
    return texts
