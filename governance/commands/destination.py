"""The folder that a run goes in, and what becomes of an earlier run there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from governance import evidence, report
from governance.errors import InputError
from governance.outputs import check_folder, check_inputs_kept, write_folder
from governance.record import RECORD_FILE

_COPIES = ("plan.yaml", "policy.yaml", "waivers.yaml")
RUN_FILES = (*report.FILES.values(), *evidence.SEAL_FILES, *_COPIES)


class Destination:
    """`force` replaces an earlier run: never an input, someone's own plan, a package or a sign-off."""

    def __init__(self, out: Path, *, force: bool) -> None:
        self._as_typed, self._force = out, force
        self._out = out.absolute()  # a model may change the working folder

    def check(self, inputs: Sequence[Path], copies: Mapping[str, bytes]) -> None:
        out = self._as_typed
        if (out / evidence.RUN_FOLDER).is_dir() and evidence.run_folder(out) != out:
            raise InputError(f"{out}: is a package, which a run never replaces. Choose another folder.")
        own = [] if evidence.is_sealed(out) else [name for name in _COPIES if (out / name).exists()]
        if own:
            raise InputError(
                f"{out}: holds {own[0]}, which a run would overwrite. Choose another folder for --out."
            )
        # A run may be repeated from its own copy of the plan or policy, which then comes back byte for byte.
        same = [
            name for name in copies if (out / name).is_file() and (out / name).read_bytes() == copies[name]
        ]
        check_inputs_kept([out / name for name in RUN_FILES if name not in same], inputs)
        check_folder(out, RUN_FILES, force=self._force, reseals=True)

    def write(self, files: Mapping[str, bytes]) -> Path | None:
        """Return where the earlier run was moved to, if it had sign-offs."""
        out = self._out
        earlier = RUN_FILES if evidence.is_sealed(out) or (out / RECORD_FILE).exists() else ()
        keeps = (*earlier, evidence.SIGNOFF_FOLDER) if self._force and evidence.has_signoffs(out) else ()
        return write_folder(out, files, force=self._force, supersedes=earlier, reseals=True, keeps=keeps)
