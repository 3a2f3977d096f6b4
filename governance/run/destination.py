"""The output folder of a run, and the handling of an earlier run there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from governance import evidence, report
from governance.errors import InputError
from governance.evidence.rejections import REJECTIONS_FILE, against, rejections_bytes
from governance.evidence.signoffs import folder_state, seal_state
from governance.evidence.verification import rejections_to_carry
from governance.outputs import check_folder, check_inputs_kept, clear_leftovers, write_folder
from governance.record import RECORD_FILE, Record

_COPIES = ("plan.yaml", "policy.yaml", "waivers.yaml")
RUN_FILES = (*report.FILES.values(), *evidence.SEAL_FILES, *_COPIES, REJECTIONS_FILE)


class Destination:
    """A run's output folder.

    `force` replaces an earlier run: never an input, someone's own plan, a package or a sign-off.
    """

    def __init__(self, out: Path, *, force: bool) -> None:
        self._as_typed, self._force = out, force
        self._out = out.absolute()  # a model may change the working folder
        clear_leftovers(out)
        self._seal_at_start = seal_state(out)

    def check(self, inputs: Sequence[Path], copies: Mapping[str, bytes]) -> None:
        out = self._as_typed
        if (out / evidence.RUN_FOLDER).is_dir() and evidence.run_folder(out) != out:
            raise InputError(f"{out}: is a package, which a run never replaces. Choose another folder.")
        own_files = (
            []
            if evidence.is_sealed(out)
            else [name for name in (*_COPIES, REJECTIONS_FILE) if (out / name).exists()]
        )
        if own_files:
            raise InputError(
                f"{out}: holds {own_files[0]}, which a run would overwrite. Choose another folder for --out."
            )
        # A run may be repeated from its own copy of the plan or policy, which then comes back byte for byte.
        same = [
            name for name in copies if (out / name).is_file() and (out / name).read_bytes() == copies[name]
        ]
        check_inputs_kept([out / name for name in RUN_FILES if name not in same], inputs)
        check_folder(out, RUN_FILES, force=self._force, reseals=True)
        rejections_to_carry(out)

    def write(self, files: Mapping[str, bytes], record: Record, signer: evidence.Signer | None) -> list[str]:
        """Seal the files and put them in place. Return what the user should know of the earlier run."""
        out, state = self._out, folder_state(self._out)

        def confirm_unchanged() -> None:
            if seal_state(out) != self._seal_at_start or folder_state(out) != state:
                raise InputError(
                    f"{self._as_typed}: another command wrote to it during this run, so this one was not "
                    "stored. Give each run its own folder."
                )

        confirm_unchanged()
        rejections = rejections_to_carry(out)
        if rejections:
            files = {**files, REJECTIONS_FILE: rejections_bytes(rejections)}
        earlier = RUN_FILES if evidence.is_sealed(out) or (out / RECORD_FILE).exists() else ()
        aside = write_folder(
            out,
            {**files, **evidence.seal(files, record, signer)},
            force=self._force,
            supersedes=earlier,
            reseals=True,
            keeps=(*earlier, evidence.SIGNOFF_FOLDER) if self._force and evidence.has_signoffs(out) else (),
            confirm=confirm_unchanged,
        )
        moved = [f"The earlier run has sign-offs, so it was moved to {aside}"] if aside else []
        return [*moved, *against(record, rejections)]
