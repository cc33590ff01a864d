"""The line of a scenario file on which a finding stands."""

import pytest

from mockdrift._core.values.paths import parse
from mockdrift._store.scenarios import line_of
from tests.support.project import call

TREE = {"rows": [{"id": 1}, {"id": 2, "kids": [{"size": 3}]}], "text": '{"n": 4}'}


@pytest.mark.parametrize(
    ("path", "start"),
    [
        ("$", '"result"'),
        ("$.rows[*].id", '"id": 1'),
        ("$.rows[*].kids", '"kids"'),
        ("$..size", '"size"'),
        ("$.rows[*].kids.absent", '"kids"'),
        ("$.text.n", '"text"'),
    ],
)
def test_it_is_that_of_the_first_value_or_of_as_much_of_the_path_as_there_is(project, path, start):
    file = project.scenario("a", call("t", TREE))

    line = file.read_text().splitlines()[line_of(file, 0, parse(path)) - 1]

    assert line.strip()[: len(start)] == start
