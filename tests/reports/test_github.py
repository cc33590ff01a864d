import re
from urllib.parse import unquote

from mockdrift._reports import github
from tests.reports.builders import finding, path_of, report


def annotations(run):
    """The properties and the message of each, split as the runner splits them."""
    found = re.findall(r"^::\w+ (.*?)::(.*)$", github.render(run), re.MULTILINE)
    pairs = (([p.split("=", 1) for p in given.split(",")], message) for given, message in found)
    return [
        {name: unquote(value) for name, value in [*properties, ("message", message)]}
        for properties, message in pairs
    ]


def test_separators_in_names_and_values_survive():
    odd = "a,line=1::b%0A"
    found = finding(tool=odd, lines={f"{odd}.json": 7}, evidence={"before": odd})

    [annotation] = annotations(report(found, uses={"refund": [odd]}))

    assert f"Before: {odd}" in annotation.pop("message").splitlines()
    assert annotation == {"file": f"{odd}.json", "line": "7", "title": f"type-changed in {odd}"}


def test_every_finding_is_annotated_before_any_is_twice():
    run = report(
        finding(held_by="abc"),
        finding(path="$.tax", held_by="d"),
        uses={name: ["get_order"] for name in "abcd"},
    )

    assert [annotation["file"] for annotation in annotations(run)] == list(map(path_of, "adbc"))
