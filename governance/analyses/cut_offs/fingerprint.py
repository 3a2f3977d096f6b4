"""Recognise the rows on which a plan's thresholds were chosen."""

import hashlib

import numpy as np

from governance.analyses.base import Observed


def fingerprint(observed: Observed) -> str:
    """Return two short hashes: of the file and the rows taken from it, and of the events' scores.

    The first survives labels that arrive later, and the second another export of the same rows.
    """
    source, facts = observed.run.inputs["holdout"], observed.holdout.facts
    of_file = repr(
        (source.sha256, source.where, facts.rows_used, str(facts.first_time), str(facts.last_time))
    )
    scores = np.sort(observed.holdout.events[observed.run.scorer.own].to_numpy()).astype("<f4")
    parts = of_file.encode(), str(facts.rows_used).encode() + scores.tobytes()
    return "rows-" + "-".join(hashlib.sha256(part).hexdigest()[:10] for part in parts)


def are_same_rows(first: str, second: str) -> bool:
    return any(
        ours == theirs for ours, theirs in zip(first.split("-")[1:], second.split("-")[1:], strict=True)
    )
