import json
import re
from dataclasses import replace

import pytest

from mockdrift._reports import slack
from tests.reports.builders import HOSTILE, WAIVER, finding, huge, report, saying


def message(run):
    return json.loads(slack.render(run))["text"]


def test_only_new_findings_are_told():
    known, waived = finding(path="$.known", known=True), finding(path="$.waived", waiver=WAIVER)

    text = message(report(known, waived, finding(path="$.new")))

    assert re.findall(r"\$\.\w+", text) == ["$.new"]


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_a_tool_cannot_ping_link_or_leave_its_code_block(text):
    before, code, after = message(replace(saying(text), env=None)).split("```")

    assert [before, after] == message(report(finding())).split("```")[::2]
    assert re.findall(r"[<>`]|[@#]\w|://|\w\.test", code) == []


@pytest.mark.parametrize("text", ["x", "&" * 400], ids=["short", "long"])
def test_any_number_of_findings_fits_one_message(text):
    told = message(replace(huge(text), env=text))

    left_out = int(re.search(r"… and (\d+) more", told)[1])
    assert len(told) <= 4_000
    assert 0 < told.count("```") / 2 == 600 - left_out
