"""Policies, and the findings and decision that they make of measurements."""

from governance.policy.judge import decide, judge
from governance.policy.measured import Measured
from governance.policy.policy import Policy, Requirement, load_policy
from governance.policy.ready import locate_policy, ready_policies
from governance.policy.waivers import WaiverFile, apply_waivers

__all__ = [
    "Measured",
    "Policy",
    "Requirement",
    "WaiverFile",
    "apply_waivers",
    "decide",
    "judge",
    "load_policy",
    "locate_policy",
    "ready_policies",
]
