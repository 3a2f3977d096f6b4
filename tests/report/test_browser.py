import shutil

import pytest

from governance.report.history import PAGE, RunSummary, draw_history
from tests.report.reading import html_of, with_look

CHROMIUM = shutil.which("chromium")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

_OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll("td, th, dd, li, p")]
    .filter(one => one.clientWidth && one.scrollWidth > one.clientWidth + 1)
    .map(one => one.tagName + " " + one.textContent.slice(0, 60))"""
_CLASHING_LABELS = """() => [...document.querySelectorAll("svg.chart")].flatMap(chart => {
    const frame = chart.getBoundingClientRect(), labels = [...chart.querySelectorAll("text")];
    const boxes = labels.map(label => label.getBoundingClientRect());
    const meet = (a, b) =>
        a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    return labels.filter((label, at) => boxes[at].height < 9 || boxes[at].left < frame.left - 1
        || boxes[at].right > frame.right + 1 || boxes.slice(0, at).some(other => meet(boxes[at], other))
    ).map(label => chart.getAttribute("aria-label") + ": " + label.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def _open(browser, path, content):
    path.write_bytes(content)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    return page, [url for url in requests if not url.startswith("data:")]


@pytest.mark.parametrize("name", ["waiver", "huge", "history"])
def test_nothing_scrolls_sideways_overlaps_or_is_fetched(browser, case, drawn, tmp_path, name):
    runs = [RunSummary.of(one, case(one)) for one in ("plain", "waiver", "hostile")]
    content = draw_history(runs)[PAGE] if name == "history" else drawn(name, "html")
    page, requests = _open(browser, tmp_path / "page.html", content)
    assert requests == [(tmp_path / "page.html").as_uri()]
    assert page.locator("script").count() == 0
    for width in (1280, 770, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(_OVERFLOWING) == [], width
        assert page.evaluate(_CLASHING_LABELS) == [], width


def test_a_replaced_frame_cannot_run_a_script(browser, case, tmp_path):
    frame = "<title>quiet</title><script>document.title = 'ran'</script>"
    html = html_of(with_look(case("plain"), templates={"report.html": frame}))
    page, _ = _open(browser, tmp_path / "page.html", html.encode())
    assert page.title() == "quiet"
