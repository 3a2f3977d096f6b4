import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from governance.cli.log_guard import LogGuard

OBEYED = re.compile(r"^\s*::|##(vso|teamcity)?\[|\x1b", re.MULTILINE | re.IGNORECASE)
PIECES = ["\n", "\r", " ", "\t", ":", "::", "#", "##", "vso", "TeamCity", "[", "\x1b[2J", "\u200b", "a" * 20]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_command_survives_however_it_is_split_into_writes(pieces):
    guard = LogGuard(terminal=False, colour=False)
    assert not OBEYED.search("".join(map(guard, pieces)).replace("\u200b", ""))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("  ::error::x", "  : :error::x"),
        ("a ##vso[task.complete] ##[group]", "a ##vso [task.complete] ## [group]"),
        ("\x1b[1m::error::x\x1b[0m", "\x1b[1m: :error::x\x1b[0m"),
        ("\x1b]0;title\x07", r"\x1b]0;title\x07"),
        ("amount::float [::1]\n## Heading [a]\r\x1b[2K", None),
    ],
)
def test_on_a_terminal(text, shown):
    assert LogGuard(terminal=True, colour=False)(text) == (shown or text)


def test_a_wrapped_value_and_a_refusal(command, make_plan, make_rows):
    text = " ".join(["::error::none ##vso[task.complete]"] * 8)
    rule = {"id": "shops", "metric": "roc_auc", "segment": "shop", "at_least": 0.99}
    plan = make_plan(make_rows(800).with_columns(shop=pl.lit(text)), rule, holdout={"segments": ["shop"]})
    for words in (
        ("validate", plan, "--format", "json"),
        ("verify", f"a\n{text}"),
        ("verify", "a", f"\n{text}"),
    ):
        result = command(*words)
        assert "error::none" in result.out + result.err and not OBEYED.search(result.out + result.err)
