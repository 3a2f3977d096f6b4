"""Draw a stored record again."""

from collections.abc import Collection, Sequence
from pathlib import Path

from governance import evidence, report
from governance.digests import digest, digest_bytes
from governance.errors import InputError
from governance.evidence.rejections import of_this_model
from governance.outputs import check_folder, clear_leftovers, write_folder
from governance.record import RECORD_FILE, CheckedSignoff, Record, Signoff, read_record


def render(
    record: Record | Path,
    out: Path,
    *,
    formats: Collection[str],
    force: bool = False,
    signoffs: bool = False,
    signoff_keys: Sequence[Path] = (),
    assessment: Path | None = None,
) -> list[Path]:
    report.check_formats(formats)
    check_folder(out, report.FILES.values(), force=force, inputs=[assessment] if assessment else [])
    if isinstance(record, Path):
        clear_leftovers(record.parent if record.name == RECORD_FILE else record)
    data, name = (record.to_json(), RECORD_FILE) if isinstance(record, Record) else read_record(record)
    stored = Record.from_json(data) if isinstance(record, Record) else unaltered_record(data, Path(name))
    _check_inputs_kept(stored, [out / name for name in report.FILES.values()])
    sha256, folder = digest_bytes(data).sha256, Path(name).parent
    checked_signoffs: list[CheckedSignoff] = []
    rejections: list[Signoff] = []
    if signoffs or signoff_keys:
        if isinstance(record, Record):
            raise InputError("signoffs: are kept in a run's folder. Give that folder instead of a Record.")
        folder = evidence.run_folder(folder)
        checked_signoffs = _signoffs(folder, sha256, signoff_keys)
        rejections = of_this_model(
            stored, evidence.verify_folder(folder, signoff_keys=signoff_keys).rejections
        )
    written = evidence.signed_assessment(folder, sha256, checked_signoffs, assessment)
    files = report.draw(
        stored,
        data,
        formats,
        checked_signoffs,
        report.Review(written, stored, checked_signoffs) if written else None,
        rejections,
    )
    write_folder(
        out, files, force=force, supersedes=report.FILES.values() if (out / RECORD_FILE).exists() else ()
    )
    return [out / file for file in files]


def _signoffs(folder: Path, sha256: str, keys: Sequence[Path]) -> list[CheckedSignoff]:
    signoffs, problems = evidence.read_signoffs(folder, sha256, keys)
    problems += [
        f"{checked.file}: is not signed by a given sign-off key."
        for checked in signoffs
        if keys and not checked.trusted
    ]
    if problems or not signoffs:
        raise InputError(
            "\n".join(problems) or f"{folder}: has no sign-offs. Add one with `governance signoff`."
        )
    return signoffs


def _check_inputs_kept(record: Record, targets: Sequence[Path]) -> None:
    """Refuse to overwrite an input of the run.

    The plan is not available, so inputs are recognised by hash.
    """
    hashes = {read.sha256 for read in record.inputs}
    hashes |= {digest_bytes(text.encode()).sha256 for text in record.look.templates.values()}
    for target in targets:
        if target.is_file() and digest(target).sha256 in hashes:
            raise InputError(
                f"{target}: is one of the run's inputs, and is never replaced. Choose another place."
            )


def unaltered_record(data: bytes, file: Path) -> Record:
    """Parse a record, unless the seal beside it shows that it was changed."""
    record = Record.from_json(data, str(file))
    sealed = file.name == RECORD_FILE and evidence.is_sealed(file.parent)
    if sealed and evidence.sealed_record_sha256(file.parent) != digest_bytes(data).sha256:
        raise InputError(f"{file}: is not the record that was sealed. See `governance verify {file.parent}`.")
    return record
