"""GraphQL over HTTP."""

import json

import pytest

from tests.support.project import call

QUERY = "query ($id: ID!) { order(id: $id) { total } }"
DATA = {"order": {"total": 12.5}}


def configure(project, api, target):
    project.configure(
        f'[services.s]\nkind = "http"\nurl = "{api.url}/graphql"\n'
        f'[tools.order]\nservice = "s"\ncall = "{target}"'
    )


@pytest.mark.parametrize("recorded", [{"data": DATA}, DATA], ids=["whole answer", "its data"])
def test_a_query_is_a_read_whose_variables_are_the_arguments(project, api, recorded):
    project.scenario("a", call("order", recorded, id="1"))
    project.write("order.graphql", f"# Not a mutation.\n{QUERY}")
    configure(project, api, "order.graphql")
    api.routes["POST /graphql"] = {"data": DATA}

    assert project.check("--live", "--save-offline").code == project.check("--offline").code == 0
    assert json.loads(api.asked[0].body)["variables"] == {"id": "1"}


@pytest.mark.parametrize(
    ("error", "code"),
    [
        ({"message": 'Cannot query field "total" on type "Order".'}, 1),
        ({"message": "Oh no", "extensions": {"code": "UNAUTHENTICATED"}}, 3),
        ({"message": "Unexpected error.", "path": ["order"]}, 3),
    ],
)
def test_errors_in_a_200_are_an_error_or_an_outage(project, api, error, code):
    project.scenario("a", call("order", {"data": DATA}, id="1"))
    configure(project, api, QUERY)
    api.routes["POST /graphql"] = {"data": DATA, "errors": [error]}

    assert project.check("--live").code == code


@pytest.mark.parametrize(
    ("target", "query", "status"),
    [
        ("mutation { pay }", None, "skipped"),
        ("POST /graphql", "{ order { total } }", "current"),
        ("POST /graphql", "query A { a } mutation B { pay }", "skipped"),
        ("POST /graphql", "pay", "skipped"),
    ],
)
def test_anything_but_queries_is_a_write(project, api, target, query, status):
    project.scenario("a", call("order", {"data": DATA}, query=query))
    configure(project, api, target)
    api.routes["POST /graphql/graphql"] = {"data": DATA}

    assert project.check("--live").statuses == {"order": status}
    assert len(api.lines) == (status == "current")


def test_a_document_that_is_not_graphql_is_refused(project, api):
    configure(project, api, "query { order")

    ran = project.run("check")

    assert (ran.code, "tools.order.call: not valid GraphQL" in ran.err) == (2, True)


@pytest.mark.parametrize(("recorded", "code"), [(DATA, 3), ({"order": None}, 0)])
def test_null_is_a_missing_record_and_no_drift(project, api, recorded, code):
    project.scenario("a", call("order", {"data": recorded}, id="1"))
    configure(project, api, QUERY)
    api.routes["POST /graphql"] = {"data": {"order": None}}

    checked = project.check("--live")

    assert (checked.code, checked.stale) == (code, [])
