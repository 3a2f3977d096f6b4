"""The files that seal a run's folder or a package."""

from collections.abc import Mapping

from governance.digests import digest_bytes
from governance.evidence.envelope import write_envelope
from governance.evidence.keys import Signer
from governance.evidence.statement import StatementKind, write_statement
from governance.outputs import ENVELOPE_FILE, STATEMENT_FILE
from governance.record import Record

RUN_FOLDER = "run"
"""Where a package keeps its copy of the run."""
ASSESSMENT_FILE = "assessment.yaml"
SUPERSEDED_REPORTS = frozenset({"report.html", "report.pdf", "summary.md", "tables.xlsx"})
"""A run drew these before anyone had judged it, so a package leaves them out for its own final report."""


def seal(
    files: Mapping[str, bytes], record: Record, signer: Signer | None, kind: StatementKind = "validation"
) -> dict[str, bytes]:
    """Return the statement of every output in `files` and every input, and its envelope if it is signed."""
    inputs = [
        {"role": read.role, "name": read.path, "digest": read.sha256 and {"sha256": read.sha256}}
        for read in record.inputs
    ]
    statement = write_statement(
        kind,
        {name: digest_bytes(data).sha256 for name, data in files.items()},
        {"decision": record.decision, "inputs": inputs},
        signer.public if signer else None,
    )
    if signer is None:
        return {STATEMENT_FILE: statement}
    return {STATEMENT_FILE: statement, ENVELOPE_FILE: write_envelope(statement, signer)}
