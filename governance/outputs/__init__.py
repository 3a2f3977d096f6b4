"""Write outputs all at once or not at all, and never over an input or into a sealed folder."""

from governance.outputs.guards import (
    ENVELOPE_FILE,
    PREDICATE_PREFIX,
    SEAL_FILES,
    STATEMENT_FILE,
    check_folder,
    check_inputs_kept,
    is_sealed,
)
from governance.outputs.system_faults import system_faults_as_input_errors
from governance.outputs.workspace import clear_leftovers
from governance.outputs.writing import add_files, staged_file, write_folder

__all__ = [
    "ENVELOPE_FILE",
    "PREDICATE_PREFIX",
    "SEAL_FILES",
    "STATEMENT_FILE",
    "add_files",
    "check_folder",
    "check_inputs_kept",
    "clear_leftovers",
    "is_sealed",
    "staged_file",
    "system_faults_as_input_errors",
    "write_folder",
]
