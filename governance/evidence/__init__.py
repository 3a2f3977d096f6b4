"""Seal, sign and verify a run's folder."""

from governance.evidence.approvals import approval_problems
from governance.evidence.assessments import read_assessment, signed_assessment
from governance.evidence.deployment import deployment_problems
from governance.evidence.keys import Signer, load_signer
from governance.evidence.sealing import ASSESSMENT_FILE, RUN_FOLDER, seal
from governance.evidence.signing_off import sign_off
from governance.evidence.signoffs import SIGNOFF_FOLDER, has_signoffs, read_signoffs
from governance.evidence.verification import (
    Verification,
    VerifiedRun,
    intact_run,
    run_folder,
    sealed_record_sha256,
    verify_folder,
)
from governance.outputs import SEAL_FILES, is_sealed

__all__ = [
    "ASSESSMENT_FILE",
    "RUN_FOLDER",
    "SEAL_FILES",
    "SIGNOFF_FOLDER",
    "Signer",
    "Verification",
    "VerifiedRun",
    "approval_problems",
    "deployment_problems",
    "has_signoffs",
    "intact_run",
    "is_sealed",
    "load_signer",
    "read_assessment",
    "read_signoffs",
    "run_folder",
    "seal",
    "sealed_record_sha256",
    "sign_off",
    "signed_assessment",
    "verify_folder",
]
