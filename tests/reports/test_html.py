"""The page as Chromium shows it."""

import os
from dataclasses import replace
from datetime import timedelta

import pytest

from mockdrift._core.verdict.report import Source
from tests.reports.builders import HOSTILE, MONDAY, OUTAGE, finding, full, huge, report, saying
from tests.reports.chromium import EXECUTABLE, launched, show

pytestmark = pytest.mark.browser

PHONE = {"width": 360, "height": 740}
ELEMENTS = """() => [...document.querySelectorAll(":not(mark)")]
    .map(element => [element.tagName, ...element.getAttributeNames()])"""
STATES = """rows => rows.map(row => [...row.querySelectorAll("td")]
    .map(cell => cell.querySelector("[role=img]")?.ariaLabel ?? ""))"""
COLOURS = """() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const painted = colours => {
        for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
        return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
    };
    const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
    return [document.body, ...document.body.querySelectorAll("*")]
        .map(e => [painted(behind(e)), painted([getComputedStyle(e).color])]);
}"""


@pytest.fixture(scope="module")
def browser():
    if not EXECUTABLE:
        (pytest.fail if os.environ.get("CI_REQUIRE_TOOLS") else pytest.skip)("no chromium on PATH")
    with launched() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with browser.new_page(offline=True) as tab:
        yield tab


def luminance(colour):
    parts = [channel / 255 for channel in colour]
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


def contrast(colours):
    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)


def states(page):
    return page.locator("tbody tr").evaluate_all(STATES)


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_adds_no_element_request_or_width(page, tmp_path, text):
    page.set_viewport_size(PHONE)
    harmless = show(page, saying("harmless"), tmp_path).evaluate(ELEMENTS)
    events = []
    for kind in ("request", "console", "dialog", "pageerror"):
        page.on(kind, lambda _, kind=kind: events.append(kind))

    show(page, saying(text), tmp_path)

    assert page.evaluate(ELEMENTS) == harmless
    assert events == ["request"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("kind", ["html", "templates"])
def test_keys_and_values_read_as_they_were(page, tmp_path, kind):
    text = HOSTILE[kind]

    card = show(page, saying(text), tmp_path).get_by_role("article").first

    assert card.locator("code").all_inner_texts() == [text, text, f"{text}!"]


def test_the_policy_would_stop_a_script_that_got_in(page, tmp_path):
    show(page, report(), tmp_path)

    ran = page.evaluate("""() => {
        const script = document.createElement("script");
        script.textContent = "window.ran = true";
        document.body.append(script);
        return "ran" in window;
    }""")

    assert ran is False


def test_the_grid_tells_each_scenario_and_tool_apart_worst_first(page, tmp_path):
    show(page, full(), tmp_path)

    assert page.locator("thead .name").all_inner_texts() == [
        "get_order",
        "get_customer",
        "list_orders",
        "create_refund",
        "current_time",
    ]
    assert dict(zip(page.locator("tbody .name").all_inner_texts(), states(page), strict=True)) == {
        "refund.json": ["stale", "", "", "skipped", ""],
        "shipped.json": ["stale", "", "", "", "current"],
        "points.json": ["", "unverified", "", "", ""],
        "my_orders.json": ["", "", "known", "", ""],
        "refund_again.json": ["", "", "", "skipped", ""],
        "hotline.json": ["", "", "", "", "current"],
        "waiting.json": ["current", "", "", "", ""],
    }


@pytest.mark.parametrize(
    ("source", "state"), [(Source.LIVE, "unverified"), (Source.GATE, "current")]
)
def test_a_stale_tools_reason_is_an_outage_except_in_the_gate(page, tmp_path, source, state):
    uses = {"refund": ["get_order"], "waiting": ["get_order"]}

    show(page, report(finding(), uses=uses, gaps={"get_order": OUTAGE}, source=source), tmp_path)

    assert states(page) == [["stale"], [state]]


def test_a_stale_cell_leads_to_before_and_after_side_by_side(page, tmp_path):
    changed = finding(evidence={"before": '{"id": 1, "n": 2}', "after": '{"id": 1, "n": "two"}'})
    show(page, report(finding(path="$.tax", known=True), changed), tmp_path)

    page.get_by_role("link", name="stale").click()

    before, after = (
        page.locator(f":target .{side}").bounding_box() for side in ("before", "after")
    )
    assert before["y"] == after["y"]
    assert before["x"] + before["width"] <= after["x"]
    assert page.locator(":target mark").all_inner_texts() == ["2", '"two"']


def test_the_strip_ends_with_the_newest_runs_and_this_one(page, tmp_path):
    runs = [*[report()] * 20, report(gaps={"get_order": OUTAGE}), report(finding(known=True))]
    past = [replace(run, started_at=MONDAY - timedelta(22 - n)) for n, run in enumerate(runs)]

    show(page, report(finding(), past=past), tmp_path)

    shown = page.locator(".runs [role=img]").evaluate_all("marks => marks.map(m => m.ariaLabel)")
    assert shown == [*["current"] * 9, "unverified", "known", "stale"]


def test_what_concerns_no_finding_is_shown_too(page, tmp_path):
    text = show(page, full(), tmp_path).inner_text("main")

    facts = ["v1.2", "refund 7", "trace.jsonl:7", "A probe", "never said", "in 10 s", "2027-03-01"]
    assert [fact for fact in facts if fact not in text] == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_colour_scheme_with_readable_contrast(page, tmp_path, scheme):
    page.emulate_media(color_scheme=scheme)

    pairs = show(page, full(), tmp_path).evaluate(COLOURS)

    assert ("light" if luminance(pairs[0][0]) > 0.5 else "dark") == scheme
    assert [pair for pair in pairs if contrast(pair) < 4.5] == []


def test_a_large_grid_scrolls_under_its_headers_on_a_phone(page, tmp_path):
    page.set_viewport_size(PHONE)
    show(page, huge(), tmp_path)

    page.locator("td").last.scroll_into_view_if_needed()

    corner = page.locator(".grid").bounding_box()
    assert page.locator("thead th").last.bounding_box()["y"] == pytest.approx(corner["y"], abs=2)
    assert page.locator("tbody th").last.bounding_box()["x"] == pytest.approx(corner["x"], abs=2)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
