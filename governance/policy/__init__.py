"""Policies, and the findings and decision that they make of measurements."""

from governance.policy.built_in import built_in_findings
from governance.policy.judge import decide, judge
from governance.policy.policy import Policy, Requirement, load_policy, locate_policy, ready_policies
from governance.policy.waivers import WaiverFile, apply_waivers

__all__ = [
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
