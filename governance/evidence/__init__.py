"""Seal a run's folder, and answer an auditor's questions about it."""

from governance.evidence.deployment import deployment_problems
from governance.evidence.keys import Signer, load_signer
from governance.evidence.replay import replay_differences
from governance.evidence.sealing import seal
from governance.evidence.signing_off import sign_off
from governance.evidence.signoffs import SIGNOFF_FOLDER, has_signoffs, read_signoffs
from governance.evidence.verification import Verification, verify_folder
from governance.outputs import SEAL_FILES, is_sealed

__all__ = [
    "SEAL_FILES",
    "SIGNOFF_FOLDER",
    "Signer",
    "Verification",
    "deployment_problems",
    "has_signoffs",
    "is_sealed",
    "load_signer",
    "read_signoffs",
    "replay_differences",
    "seal",
    "sign_off",
    "verify_folder",
]
