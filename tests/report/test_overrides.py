"""release-1/ holds the templates as release 1 shipped them. A firm may have copied any of them."""

import shutil
from pathlib import Path

import pytest

from governance.plan import ReportSettings
from governance.record import Record
from governance.report import load_look
from governance.report.layout import templating as engine
from tests.report.reading import body, html_of, with_look

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def old():
    return load_look(ReportSettings(templates="release-1"), HERE).templates


@pytest.fixture(scope="module")
def stored():
    return Record.load(HERE.parent / "fixtures" / "format-1" / "run")


def _marked(templates, names):
    return {name: templates[name] + f"<i>[{name}]</i>" * name.startswith("sections/") for name in names}


def test_every_template_of_release_1_still_draws(old, stored, case):
    text = body(html_of(with_look(case("huge"), templates=_marked(old, old))))
    assert [name for name in old if name.startswith("sections/") and f"[{name}]" not in text] == []
    assert "Every finding, the worst first" in body(html_of(with_look(stored, templates=old)))


@pytest.mark.parametrize(
    "chosen",
    [
        lambda name: name.startswith("sections/"),
        lambda name: not name.startswith("sections/"),
        lambda name: name in ("macros.html", "report.html", "sections/division.html"),
        lambda name: name in ("front.html", "sections/segments.html", "sections/time.html"),
    ],
    ids=["sections", "frame", "shared parts", "their users"],
)
def test_old_and_new_templates_work_together(old, stored, chosen):
    text = body(html_of(with_look(stored, templates=_marked(old, filter(chosen, old)))))
    assert "Latency and throughput" in text and "What drives the model" in text
    assert ("[sections/speed.html]" in text) == chosen("sections/speed.html")


@pytest.mark.parametrize("own_list", [False, True])
def test_a_new_part_of_the_record_is_drawn_by_its_template_alone(case, old, tmp_path, monkeypatch, own_list):
    class Longer(Record):
        toy: list[int]

    shutil.copytree(engine.shipped("templates"), tmp_path, dirs_exist_ok=True)
    (tmp_path / "sections" / "toy.html").write_text(
        '{{ ui.heading("toy", "Toy") }}Sum {{ record.toy | sum }}'
    )
    monkeypatch.setattr(engine, "shipped", lambda _: tmp_path)
    record = with_look(case("plain"), templates={"sections.html": old["sections.html"]} if own_list else {})
    assert body(html_of(Longer(**dict(record), toy=[3, 4]))).count("Toy Sum 7") == 1
    assert "Toy" not in body(html_of(Longer(**dict(record), toy=[])))
