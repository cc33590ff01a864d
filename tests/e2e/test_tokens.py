"""`token_command`."""

import sys

import pytest

from tests.support.project import call
from tests.support.servers import Reply

MINT = """
    with open("minted", "a+") as file:
        file.write("x")
        print(f"opaque{file.tell()}value")
"""


@pytest.fixture(autouse=True)
def configured(project, api):
    project.scenario("a", *(call("me", {"seen": 1}, n=n) for n in range(4)))
    project.configure(
        f'[services.s]\nkind = "http"\nurl = "{api.url}"\n'
        f'token_command = ["{sys.executable}", "mint.py"]\n'
        '[tools.me]\nservice = "s"\ncall = "GET /me"'
    )


def test_a_token_is_renewed_once_when_it_is_refused_and_reaches_no_file(project, api):
    def answer(request):
        sent = request.headers["Authorization"]
        return {"seen": sent.split()[1]} if sent == "Bearer opaque2value" else Reply(401)

    project.write("mint.py", MINT)
    api.routes |= {f"GET /me?n={n}": answer for n in range(4)}

    checked = project.check("--live", "--save-offline")

    assert (checked.alarms, project.files()["minted"]) == (
        [("me", "type-changed", "$.seen")],
        b"xx",
    )
    assert "opaque2value" not in f"{checked.report} {project.files()}"
    assert project.check("--offline").code == 1


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            "print('opaque1value'); exit('Expired: opaque1value')",
            "exited with 1: Expired: REDACTED",
        ),
        ("print('a b')", "nothing else"),
        ("""print('{"token":"abc"}')""", "nothing else"),
    ],
)
def test_a_command_that_gives_no_token_leaves_the_tool_unverified(project, api, script, words):
    project.write("mint.py", script)

    checked = project.check("--live")

    assert (checked.code, words in checked.reason("me"), api.lines) == (3, True, [])
