"""A shop with one tool, and ways to age and spoil the reports of its checks."""

import json
from datetime import UTC, datetime, timedelta

from tests.support.project import call

ORDER, DRIFTED = {"id": 1, "total": 12.5}, {"id": 1, "total": "12.5"}


TODAY = datetime.now(UTC).date()


def waiver(days, more=""):
    until = TODAY + timedelta(days)
    return f'[[waivers]]\ntool = "order"\nreason = "Agreed"\nuntil = {until}\n{more}\n'


def edit_runs(project, **keys):
    for path in project.root.glob(".drift/runs/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def assert_gate(outcome, code, words):
    assert (outcome[0], words in outcome[1]) == (code, True), outcome


def open_shop(project, api):
    """Returns a function that writes the configuration again, with more at its end."""

    def configure(more=""):
        project.configure(
            f'[services.shop]\nkind = "http"\nurl = "{api.url}"\n[env.prod]\n'
            f'[tools.order]\nservice = "shop"\ncall = "GET /order"\n{more}'
        )

    api.routes["GET /order"] = ORDER
    project.scenario("a", call("order", ORDER))
    configure()
    return configure
