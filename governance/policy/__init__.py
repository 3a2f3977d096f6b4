"""Policies, and the findings and decision that they make of measurements."""

from governance.policy.built_in import Objection, built_in_findings
from governance.policy.judge import decide, judge
from governance.policy.measured import Measured
from governance.policy.policy import Policy, Requirement, load_policy
from governance.policy.ready import locate_policy, ready_policies
from governance.policy.waivers import WaiverFile, apply_waivers

__all__ = [
    "Measured",
    "Objection",
    "Policy",
    "Requirement",
    "WaiverFile",
    "apply_waivers",
    "built_in_findings",
    "decide",
    "judge",
    "load_policy",
    "locate_policy",
    "ready_policies",
]
