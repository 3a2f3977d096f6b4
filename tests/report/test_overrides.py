"""Replaced templates, and those that the records of earlier releases carry."""

import shutil
from pathlib import Path

import pytest

from governance.errors import InputError
from governance.record import Record
from governance.report.layout import templating
from tests.report.reading import body, html_of, with_look

NOTICE = "These no longer draw, so the shipped ones stand in for them: "
OUR_SECTION = '{{ ui.heading("ours", "Our controls") }}'
OUTDATED = {
    "macros.html": "{% macro heading(anchor, title) %}{{ title }}{% endmacro %}",
    "sections/ranking.html": "{{ charts.roc() }}",
    "sections/segment_drift.html": "",
}


@pytest.fixture(scope="module")
def stored():
    return Record.load(Path(__file__).parents[1] / "fixtures" / "format-1" / "run")


def test_a_stored_template_is_drawn_under_its_new_name(stored):
    text = body(html_of(with_look(stored, templates={"sections/speed.html": OUR_SECTION})))
    assert "Our controls" in text and "Latency and throughput" not in text and NOTICE not in text


def test_stored_templates_that_no_longer_draw_are_named_and_the_rest_are_used(stored):
    text = body(html_of(with_look(stored, templates=OUTDATED | {"sections/firm.html": OUR_SECTION})))
    assert f"{NOTICE}{', '.join(OUTDATED)}." in text
    assert "Our controls" in text and "Precision against recall" in text


@pytest.mark.parametrize("name", [*OUTDATED, "sections/speed.html"])
def test_a_new_record_gets_no_such_allowance(case, name):
    with pytest.raises(InputError, match=name):
        html_of(with_look(case("plain"), templates={name: OUTDATED.get(name, "")}))


@pytest.mark.parametrize("templates", [{}, {"sections.html": "Our own list"}])
def test_a_new_part_of_the_record_is_drawn_by_its_template_alone(case, tmp_path, monkeypatch, templates):
    class Longer(Record):
        toy: list[int]

    shutil.copytree(templating.shipped("templates"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "sections" / "toy.html").write_text(
        '{{ ui.heading("toy", "Toy") }}Sum {{ record.toy | sum }}'
    )
    monkeypatch.setattr(templating, "shipped", lambda _: tmp_path)
    record = with_look(case("plain"), templates=templates)
    assert body(html_of(Longer(**dict(record), toy=[3, 4]))).count("Toy Sum 7") == 1
    assert "Toy" not in body(html_of(Longer(**dict(record), toy=[])))
