"""Writing tools under `--allow-writes`, and `drift cleanup`."""

import json
import re
import signal
import subprocess
import threading

import pytest

from tests.support.cleanups import notes_config
from tests.support.project import call
from tests.support.servers import Reply

FIND = 'find = { tool = "list", items = "$.notes[*]" }'


class Notes:
    """A server's notes. The write numbered `stall` is made, and then not answered until `go`."""

    def __init__(self, api):
        self.api, self.held, self.stall = api, {0: "somebody else's"}, None
        self.stalled, self.go = threading.Event(), threading.Event()
        api.routes |= {"POST /notes": self.create, "GET /notes": self.list}

    def create(self, _):
        number = self.api.lines.count("POST /notes")
        self.held[number] = json.loads(self.api.asked[-1].body)["text"]
        self.api.routes.setdefault(f"DELETE /notes/{number}", lambda _: self.delete(number))
        if number == self.stall:
            self.stalled.set()
            self.go.wait(60)
        return {"id": number}

    def delete(self, number):
        return Reply(204) if self.held.pop(number, None) else Reply(404)

    def list(self, _):
        return {"notes": [{"id": number, "text": text} for number, text in self.held.items()]}


@pytest.fixture
def notes(project, api):
    project.scenario("a", call("note", {"id": 9}, text="recorded"))
    configure(project, api)
    server = Notes(api)
    yield server
    server.go.set()


def configure(project, api, find=""):
    project.configure(notes_config(api.url, find))


def stalled_run(project, notes):
    notes.stall = 3
    command = ["drift", "check", "--live", "--allow-writes"]
    process = subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, text=True)
    run_id = process.stderr.readline().split()[-1]
    assert notes.stalled.wait(60)
    return process, run_id


def test_cleanups_run_newest_first_and_what_is_gone_counts_as_deleted(project, api, notes):
    api.routes["DELETE /notes/2"] = Reply(404)

    checked = project.check("--live", "--allow-writes")

    assert api.lines == ["POST /notes"] * 3 + [f"DELETE /notes/{n}" for n in (3, 2, 1)]
    assert (checked.code, notes.held[2]) == (0, f"first {checked.report['run_id']}")
    assert not list(project.root.glob(".drift/writes/*/"))


def test_they_run_when_the_check_finds_drift(project, notes):
    project.scenario("a", call("note", {"id": "n-9"}, text="recorded"))

    assert (project.check("--live", "--allow-writes").code, list(notes.held)) == (1, [0])


@pytest.mark.real_process
def test_what_is_left_makes_the_run_unverified_and_can_be_removed_later(project, api, notes):
    api.routes["DELETE /notes/2"] = Reply(409, {"error": "Locked"})

    checked = project.check("--live", "--allow-writes")
    assert (checked.code, list(notes.held), len(checked.report["leftovers"])) == (3, [0, 2], 1)
    assert project.run("cleanup").code == 3

    api.routes["DELETE /notes/2"] = lambda _: notes.delete(2)
    assert (project.run("cleanup").code, list(notes.held)) == (0, [0])


def test_the_sweep_notices_a_cleanup_that_only_says_it_worked(project, api, notes):
    configure(project, api, FIND)
    api.routes["DELETE /notes/2"] = Reply(204)

    checked = project.check("--live", "--allow-writes")

    assert (checked.code, "is still there" in checked.report["leftovers"][0]) == (3, True)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_for_the_write_and_cleans_up(project, notes, ending):
    process, _ = stalled_run(project, notes)

    process.send_signal(ending)
    notes.go.set()
    process.communicate(timeout=60)

    assert (process.returncode, list(notes.held)) == (130, [0])


def test_after_a_kill_in_the_middle_of_a_write_nothing_is_left(project, api, notes):
    configure(project, api, FIND)
    process, run_id = stalled_run(project, notes)
    assert project.run("cleanup", "--run-id", run_id).code == 2
    process.kill()
    process.communicate()
    assert list(notes.held) == [0, 1, 2, 3]

    assert (project.run("cleanup", "--run-id", run_id).code, list(notes.held)) == (0, [0])
    assert project.run("cleanup", "--run-id", run_id).code == 0


def test_with_no_way_to_find_it_a_write_that_was_cut_off_is_reported(project, notes):
    process, run_id = stalled_run(project, notes)
    process.kill()
    process.communicate()

    ran = project.run("cleanup", "--run-id", run_id)

    assert (ran.code, list(notes.held), "may have made something" in ran.out) == (3, [0, 3], True)


def test_a_ledger_that_can_no_longer_be_written_stops_the_writes_but_not_the_cleanups(
    project, api, notes
):
    def create_and_spoil(request):
        if len(notes.held) == 2:
            [ledger] = project.root.glob(".drift/writes/*/ledger.json")
            ledger.unlink()
            ledger.symlink_to("/dev/full")
        return notes.create(request)

    api.routes["POST /notes"] = create_and_spoil

    ran = project.run("check", "--live", "--allow-writes")

    assert (ran.code, "No space left" in ran.err, list(notes.held)) == (2, True, [0])


def test_a_route_that_is_missing_has_removed_nothing(project, api, notes):
    api.routes["DELETE /notes/1"] = Reply(404, "<pre>Cannot DELETE /notes/1</pre>")

    assert project.check("--live", "--allow-writes").code == 3


def test_an_answer_that_lacks_the_id_is_shown(project, api, notes):
    api.routes["POST /notes"] = {"note_id": 77}

    leftovers = project.check("--live", "--allow-writes").report["leftovers"]

    assert 'its answer {"note_id": 77} lacks $.id' in leftovers[0]


def test_an_id_out_of_a_sentence_can_be_sent_as_a_number(project, api, notes):
    project.scenario("a", call("note", {"said": "Saved as #9."}, text="recorded"))
    config = notes_config(api.url, "pattern = '#(?P<id>.+)[.]'").replace("$.id", "{id:int}")
    project.configure(config.replace("DELETE /notes/{id}", "POST /unnote"))
    api.routes |= {"POST /notes": {"said": "Saved as #12."}, "POST /unnote": {}}

    assert project.check("--live", "--allow-writes").code == 0
    assert json.loads(api.asked[-1].body) == {"id": 12}


def test_a_cleanup_that_failed_is_not_excused_by_a_list_that_misses_it(project, api, notes):
    configure(project, api, FIND)
    api.routes |= {"DELETE /notes/2": Reply(409, {"error": "Locked"}), "GET /notes": {"notes": []}}

    assert project.check("--live", "--allow-writes").code == 3


def test_a_misspelt_aws_cleanup_is_named_and_can_be_run_once_mended(project, api, notes):
    config = notes_config(api.url)
    aws = f'[services.aws]\nkind = "aws"\nendpoint_url = "{api.url}"\n'
    project.configure(
        aws + config.replace('"s", call = "DELETE /notes/{id}"', '"aws", call = "s3.x"')
    )

    checked = project.check("--live", "--allow-writes")
    assert (checked.code, "tools.unnote.call" in checked.report["leftovers"][0]) == (3, True)

    project.configure(config)
    assert (project.run("cleanup").code, list(notes.held)) == (0, [0])


def test_a_request_that_was_never_sent_leaves_nothing_behind(project, api, notes):
    project.scenario("a", call("note", {"id": 9}, shelf=".."))
    config = notes_config(api.url)
    project.configure(config.replace("POST /notes", "POST /{shelf}/notes"))

    assert (project.check("--live", "--allow-writes").report["leftovers"], api.lines) == ([], [])


@pytest.mark.parametrize(
    "command",
    [["no-such-program"], ["touch", "{lacking}"], ["touch", "{option}"]],
    ids=["no program", "no argument", "an option"],
)
def test_a_command_that_never_ran_is_not_undone(project, command):
    kept = project.write("kept", "somebody else's")
    project.scenario("a", call("make", "", name="kept", option="-c"))
    project.configure(
        f"""
        services.cli = {{ kind = "command", default = true }}
        tools.remove.call = ["rm", "{{name}}"]
        [tools.make]
        call = {json.dumps(command)}
        effect = "write"
        cleanup = {{ tool = "remove", args = {{ name = "{{name}}" }} }}
        """
    )

    assert (project.check("--live", "--allow-writes").code, kept.exists()) == (3, True)


def test_a_python_write_that_is_refused_half_way_is_undone(project):
    project.scenario("a", call("make", None, name="made"))
    project.write(
        "tools.py",
        """
        import os

        class Refused(Exception):
            status_code = 403

        def make(name):
            open(name, "w").close()
            raise Refused

        def remove(name):
            os.remove(name)
        """,
    )
    project.configure(
        """
        services.app = { kind = "python", tools = ["tools:make", "tools:remove"], default = true }
        [tools.make]
        effect = "write"
        cleanup = { tool = "remove", args = { name = "{name}" } }
        """
    )

    code = project.check("--live", "--allow-writes").code

    assert (code, (project.root / "made").exists()) == (3, False)


def test_a_write_that_is_answered_with_nothing_may_have_been_made(project, api, notes):
    api.routes["POST /notes"] = Reply(200, "")

    checked = project.check("--live", "--allow-writes")

    assert (checked.code, len(checked.report["leftovers"])) == (3, 3)


@pytest.mark.parametrize(
    ("key", "find"),
    [("password", ""), ("owner", ""), ("owner", FIND)],
    ids=["a secret's key", "a redact path", "a redact path of the list"],
)
def test_what_is_left_is_named_without_its_private_values(project, api, notes, key, find):
    project.scenario("a", call("note", {"id": 9, key: "somebody"}, text="recorded"))
    config = notes_config(api.url, find).replace('"$.id"', f'"$.id", {key} = "$.{key}"')
    config = config.replace('"POST /notes"', '"POST /notes"\nredact = ["$.owner"]')
    config = config.replace('"GET /notes"', '"GET /notes", redact = ["$.notes[*].owner"]')
    project.configure(config.replace("DELETE /notes/{id}", "POST /unnote"))
    api.routes |= {
        "POST /notes": lambda request: notes.create(request) | {key: "hush hush"},
        "GET /notes": lambda _: {"notes": [{"id": 2, "text": notes.held[2], key: "hush up"}]},
        "POST /unnote": Reply(409, {"error": "Locked", "password": "hush now"}),
    }

    leftovers = project.check("--live", "--allow-writes").report["leftovers"]

    assert ("Locked" in str(leftovers), "hush" in str(leftovers)) == (True, False)


@pytest.mark.parametrize("command", ["check", "refresh"])
def test_the_advised_cleanup_goes_where_the_writes_went(project, api, notes, command):
    project.write("other.toml", notes_config(api.url) + "\n[env.staging]")
    api.routes["DELETE /notes/2"] = Reply(409, {"error": "Locked"})
    where = "--env staging --config other.toml"

    ran = project.run(command, "--live", "--allow-writes", *where.split())

    advised = re.findall(r"drift cleanup --run-id \S+ ?(.*)", ran.err + ran.out)
    assert advised == [where, where]
