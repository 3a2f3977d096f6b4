from datetime import timedelta

from governance.report import history
from tests.report.reading import body, tree, words


def draw_history(named):
    return history.draw_history([history.RunSummary.of(*one) for one in named])[history.PAGE]


def _later(record, **changes):
    return record.model_copy(update={"created": record.created + timedelta(30), **changes})


def test_runs_are_put_in_order_and_their_changes_named(case):
    first = case("plain")
    stricter = first.findings[0].model_copy(
        update={"at_least": 0.9, "status": "fail", "measured": "fail", "light": "red"}
    )
    model = first.model.model_copy(update={"version": "2", "threshold": 0.4})
    second = _later(first, findings=[stricter], decision="no_go", model=model)
    html = draw_history([("<b>june", second), ("may", first)])
    text = body(html)
    assert text.index("1. may") < text.index("2. <b>june")
    for change in ("from Go to No-go", "Model: was plain.", "from 0.1 to 0.4", "was Recall at least 20%"):
        assert change in text
    assert words(tree(html).find(".//figcaption")).endswith("and must be at least 90%: Red Fail")
    assert html == draw_history([("may", first), ("<b>june", second)])


def test_a_changed_policy_file_is_named_even_when_its_version_is_not(case):
    first = case("plain")
    inputs = [
        one.model_copy(update={"sha256": "0" * 64}) if one.role == "policy" else one for one in first.inputs
    ]
    text = body(draw_history([("a", first), ("b", _later(first, inputs=inputs))]))
    assert "Policy: other text under the same name and version." in text
    assert "Model:" not in text
