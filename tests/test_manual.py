"""Run each page of the manual as a reader would, follow its links, and hold its reference to the code."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from governance.cli.prepare import SchemaKind

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
# A no-go is a result. Any other failure stops the page.
SHELL = 'governance() { command governance "$@" || { [ $? = 1 ] && [ "$1" = validate ]; }; }\n'


def has_examples(page):
    return any(kind in ("sh", "python") for kind, _, _ in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", [page for page in PAGES if has_examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, title, text in BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(text)
        elif kind in ("sh", "python"):
            script = text if kind == "sh" else shlex.join([sys.executable, "-c", text])
            done = subprocess.run(
                ["bash", "-ec", SHELL + script], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{text}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text())
    links = re.findall(r'(?:\]\(|src="|href=")(?!https?:)([^)#"]*)#?([^)"]*)', text)
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], (
                anchor
            )


@pytest.mark.parametrize("name", ["key-list.md", "command-list.md"])
def test_the_generated_pages_are_current(name):
    generate = runpy.run_path(str(PROJECT / "docs" / "generate.py"))["PAGES"][name]
    assert (PROJECT / "docs" / name).read_text(encoding="utf-8") == generate(), "Run `make schemas`."


@pytest.mark.parametrize("kind", SchemaKind)
def test_the_published_schemas_are_current(command, kind):
    published = (PROJECT / "docs" / "schemas" / f"{kind}.schema.json").read_text()
    assert published == command("schema", kind).out, "Run `make schemas`."
