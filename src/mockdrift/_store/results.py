"""The scenario suite's results as JUnit XML."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from mockdrift._store.files import fault_in, read_text

SCENARIO_PROPERTY = "drift_scenario"
"""The pytest plugin gives it to the test of a scenario, with the scenario's path."""


class Results(NamedTuple):
    passed: int
    total: int
    scenarios: set[str]
    """Those that were run, if the results say."""


def read_results(path: Path) -> Results:
    """Count the scenarios' tests, or all if none is marked. One that was skipped did not pass."""
    try:
        cases = list(ElementTree.fromstring(read_text(path)[0]).iter("testcase"))
    except ElementTree.ParseError as error:
        cause, _, place = str(error).rpartition(": ")
        raise fault_in(path, f"not valid XML: {cause}", place=place) from None
    if not cases:
        raise fault_in(path, "holds no test results", "Give JUnit XML.")
    marks = {case: case.find(f"*/property[@name='{SCENARIO_PROPERTY}']") for case in cases}
    marked = {case: mark.get("value", "") for case, mark in marks.items() if mark is not None}
    # pytest lists a test twice if it fails and its teardown does too.
    names = {case: (case.get("classname"), case.get("name", case)) for case in marked or cases}
    ends = ("failure", "error", "skipped")
    failed = {name for case, name in names.items() if any(child.tag in ends for child in case)}
    total = len(set(names.values()))
    return Results(total - len(failed), total, set(marked.values()))
