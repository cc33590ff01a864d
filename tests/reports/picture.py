"""Makes docs/images/report.png. Run `python -m tests.reports.picture` from the top folder."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from mockdrift._core.verdict.report import Gap, Impact, Status
from tests.reports.builders import MONDAY, OUTAGE, finding, path_of, report
from tests.reports.chromium import launched, show

WRITES = "it writes; check it with --traces, or `drift check --live --allow-writes`"


def example():
    """The example agent, after its shop has changed two tools."""
    uses = {
        path.stem: [call["tool"] for call in json.loads(path.read_bytes())["tool_calls"]]
        for path in sorted(Path("tests/scenarios").glob("*.json"))
    }
    total = finding(
        held_by=["refund", "shipped_order", "waiting_order"],
        evidence={
            "summary": "a number in 3 of 3 recordings, in 0 of 3 now; the same record shows it",
            "before": "42.5",
            "after": '"42.50"',
        },
    )
    page = finding(
        "wrapped",
        "list_orders",
        "$",
        ["my_orders"],
        message="is now wrapped, at $.orders",
        evidence={
            "summary": "a list in 1 of 1 recordings, in 0 of 1 now; the same record shows it",
            "before": '[{"id": 1001, "status": "shipped"}]',
            "after": '{"orders": [{"id": 1001, "status": "shipped"}], "next": null}',
        },
    )
    weeks = [report(), report(), report(gaps={"get_order": OUTAGE}), *[report()] * 3, report(total)]
    return report(
        total,
        page,
        uses=uses,
        gaps={
            "create_refund": Gap(Status.SKIPPED, WRITES),
            "notify_team": Gap(Status.SKIPPED, "unchecked: Returns nothing that the agent reads"),
        },
        impacts={path_of("refund"): Impact("fails", "it never called create_refund")},
        past=[
            replace(run, started_at=MONDAY - timedelta(weeks=len(weeks) - week))
            for week, run in enumerate(weeks)
        ],
    )


if __name__ == "__main__":
    with launched() as browser, TemporaryDirectory() as folder:
        tab = browser.new_page(viewport={"width": 1200, "height": 800}, device_scale_factor=1.5)
        show(tab, example(), Path(folder)).screenshot(path="docs/images/report.png", full_page=True)
