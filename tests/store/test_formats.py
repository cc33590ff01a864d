"""The files of our own making, as version 1 of each format has them."""

import json

import pytest

from mockdrift import InputError
from mockdrift._store import journal
from mockdrift._store.fixtures import Fixtures
from mockdrift._store.ledgers import LedgerFile
from mockdrift._store.releases import Releases

ENTRY = {"tool": "note", "context": None, "marked": False, "undo": None, "doubt": "it lacks $.id"}
UNDONE = ENTRY | {"context": {"user": 1}, "undo": {"tool": "drop", "args": {"id": 2**70}}}
LEDGER = ".drift/writes/run/ledger.json"


def load_ledger(root):
    with LedgerFile(root, "run") as file:
        return file.load()


LOADERS = {
    LEDGER: load_ledger,
    "t.fixture.json": lambda root: Fixtures(root).load("t"),
    "release.json": lambda root: Releases(root).load(),
    ".drift/unfinished-refresh.json": lambda root: journal.finish(root, [root]),
}


def test_a_ledger_is_written_back_as_it_was_read(project):
    document = {"version": 1, "env": "staging", "entries": [ENTRY, UNDONE]}
    path = project.write(LEDGER, json.dumps(document))

    with LedgerFile(project.root, "run") as file:
        stored = file.load()
        path.unlink()
        file.save(stored.env, stored.entries)

    assert json.loads(path.read_text()) == document


def test_a_fixture_is_written_back_with_its_binary_bodies(project):
    exchange = {"request": {"http": "GET /"}, "response": {"status": 200, "text": "\udcff"}}
    call = {"id": "a", "args": {"\udcfe": "\udcfd"}, "exchanges": [exchange]}
    document = {"version": 1, "tool": "t", "calls": [call]}
    path = project.write("t.fixture.json", json.dumps(document))

    calls = Fixtures(project.root).load("t")
    path.unlink()
    Fixtures(project.root).save("t", calls)

    assert json.loads(path.read_text()) == document


def test_a_new_release_mark_keeps_the_keys_that_were_added_to_others(project):
    first = {"name": "v1", "passed": 1, "total": 2, "date": "2027-01-04"}
    path = project.write("release.json", json.dumps({"version": 1, "releases": [first]}))

    Releases(project.root).mark("v2", 2, 2)

    assert json.loads(path.read_text())["releases"] == [
        first,
        {"name": "v2", "passed": 2, "total": 2},
    ]


@pytest.mark.parametrize(
    ("name", "keys", "place"),
    [
        (LEDGER, {"env": None, "entries": [ENTRY | {"undo": {"tool": "t"}}]}, "entries[0].undo"),
        (
            "t.fixture.json",
            {"calls": [{"id": "a", "args": {}, "exchanges": [{}]}]},
            "calls[0].exchanges[0]",
        ),
        (
            "release.json",
            {"releases": [{"name": "v1", "passed": -1, "total": 1}]},
            "releases[0].passed",
        ),
        (".drift/unfinished-refresh.json", {"files": 1}, "files"),
    ],
)
def test_a_damaged_file_is_named_with_the_place(project, name, keys, place):
    project.write(name, json.dumps({"version": 1, **keys}))

    with pytest.raises(InputError) as raised:
        LOADERS[name](project.root)

    assert (raised.value.file.endswith(name), raised.value.place) == (True, place)


@pytest.mark.parametrize("name", LOADERS)
def test_a_later_version_asks_for_an_upgrade_whatever_it_holds(project, name):
    project.write(name, '{"version": 2}')

    with pytest.raises(InputError, match="Upgrade mockdrift"):
        LOADERS[name](project.root)
