"""Whether a Python tool cares about a change in the API behind it."""

import pytest

from tests.support.project import Workspace
from tests.support.servers import Reply
from tests.support.upstream import ORDER, STATUS, Shop, renamed

RULE = "upstream-changed"
STATE = renamed(ORDER, status="state")
BREAKS = [("breaking", RULE, "$.status", "tools.py:6")]
NAMES = "return ', '.join(item.get('name', '?') for item in body.get('items', [])) or 'Nothing'"


@pytest.fixture
def shop(project, api):
    return Shop(project, api)


def test_a_renamed_key_that_the_tool_reads_is_breaking_until_it_is_corrected(shop):
    shop.save()
    shop.serve(STATE | {"state": "shipped", "total": 50})
    shop.api.asked.clear()

    [finding] = shop.findings()
    assert finding["upstream"] == {
        "request": "GET /orders/{id}",
        "rule": "field-renamed",
        "read_at": ["tools.py:6"],
    }
    assert (finding["severity"], finding["scenarios"]) == ("breaking", ["tests/scenarios/a.json"])
    assert finding["evidence"]["after"] == '"Order 7 is pending"'
    assert shop.api.lines == ["GET /orders/7"]

    shop.write(STATUS.replace("status", "state"))
    assert shop.found() == [("info", RULE, "$.status")]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (ORDER | {"status": "delivered", "total": 1, "items": [], "new": 1}, []),
        (renamed(ORDER, carrier="courier"), [("info", RULE, "$.carrier")]),
        (
            ORDER | {"items": [{"sku": 1, "name": "Steel kettle"}]},
            [("info", RULE, "$.items[*].sku")],
        ),
        ({"data": ORDER}, [("breaking", RULE, "$", "tools.py:6")]),
        (ORDER | {"status": None}, BREAKS),
        (ORDER | {"status": "SHIPPED"}, BREAKS),
        (ORDER | {"status": {"code": 3}}, BREAKS),
        (renamed(STATE, carrier="courier"), [*BREAKS, ("info", RULE, "$.carrier")]),
    ],
)
def test_only_what_the_tool_reads_counts(shop, answer, expected):
    shop.save()
    shop.serve(answer)

    assert shop.found() == expected


def test_a_default_that_equals_the_saved_value_is_a_warning(shop):
    shop.save(STATUS.replace("pending", "shipped"))
    shop.serve(STATE)

    assert shop.found() == [("warning", RULE, "$.status", "tools.py:6")]


def test_a_key_of_the_same_name_in_another_object_is_not_read(shop):
    shop.serve(ORDER | {"payment": {"status": "paid", "by": "card"}})
    shop.save()
    shop.serve(ORDER | {"payment": {"by": "card"}})

    assert shop.found() == [("info", RULE, "$.payment.status")]


def test_a_tool_that_raises_is_told_once(shop):
    shop.save("return f\"Order {n} is {body['status']}\"")
    shop.serve(STATE)

    [finding] = shop.findings()
    assert (finding["rule"], finding["evidence"]["after"]) == (RULE, "KeyError: 'status'")


@pytest.mark.parametrize(
    ("body", "result", "rule", "path"),
    [
        ("return body", ORDER, "field-renamed", "$.status"),
        (
            "return {'n': n, 'is': body.get('status')}",
            {"n": 7, "is": "shipped"},
            "became-null",
            "$.is",
        ),
    ],
)
def test_a_tool_that_passes_a_change_on_says_it_once(shop, body, result, rule, path):
    shop.save(body, result)
    shop.serve(STATE)

    [finding] = shop.findings()
    assert (finding["rule"], finding["path"]) == (rule, path)
    assert finding["upstream"]["rule"] == "field-renamed"


def test_a_change_within_a_renamed_list_shows_once_the_list_is_found(shop):
    shop.save(NAMES, "Steel kettle")
    items = [renamed(item, name="title") for item in ORDER["items"]]
    shop.serve(renamed(ORDER | {"items": items}, items="line_items"))
    assert shop.found()[0] == ("breaking", RULE, "$.items", "tools.py:6")

    shop.write(half := NAMES.replace("'items'", "'line_items'"))
    assert shop.found()[0] == ("breaking", RULE, "$.line_items[*].name", "tools.py:6")

    shop.write(half.replace("'name'", "'title'"))
    assert {found[0] for found in shop.found()} == {"info"}


def test_a_correction_of_one_key_does_not_hide_another(shop):
    body = "return f\"{body['status']} with {body.get('carrier', 'nobody')}\""
    shop.save(body, "shipped with Parcel Post")
    shop.serve(renamed(STATE, carrier="courier"))
    shop.write(body.replace("status", "state"))

    assert shop.found() == [
        ("breaking", RULE, "$.carrier", "tools.py:6"),
        ("info", RULE, "$.status"),
    ]


@pytest.mark.parametrize(
    "noise",
    ["time.time()", "uuid.uuid4()", "random.choice('ab')", "next(TURNS)", "time.strftime('%X')"],
)
def test_a_tool_that_is_not_deterministic_gets_no_false_alarm(shop, noise):
    body = f"{STATUS} + ' at %s' % {noise}"
    source = {"rest": "import itertools, random, time, uuid\nTURNS = itertools.count()"}
    shop.save(body, "Order 7 is shipped at 1", **source)

    shop.serve(renamed(ORDER, carrier="courier"))
    assert shop.found() == [("info", RULE, "$.carrier")]
    shop.serve(STATE)
    assert shop.found() == BREAKS
    shop.write(body.replace("status", "state"), **source)
    assert shop.found() == [("info", RULE, "$.status")]


def test_a_tool_that_keeps_answers_does_not_hide_the_change(shop):
    rest = (
        "import functools\nfetch = functools.cache(lambda n: httpx.get(URL + '/orders/7').json())"
    )
    shop.save(fetch="body = fetch(n)\n", rest=rest)
    shop.serve(STATE)

    assert shop.found() == BREAKS


@pytest.mark.parametrize(
    ("body", "rest", "line"),
    [
        (
            "return f'Order {n} is {Thing(body).status}'",
            "class Thing:\n def __init__(s, d): vars(s).update({'status': '?', **d})",
            6,
        ),
        (
            "return f'Order {n} is ' + str(Order(**body))[8:-1]",
            "import pydantic\nclass Order(pydantic.BaseModel):\n status: str = 'new'",
            9,
        ),
    ],
)
def test_the_line_is_found_where_objects_were_made_of_the_answer(shop, body, rest, line):
    shop.save(body, rest=rest)
    shop.serve(renamed(STATE, carrier="courier"))

    assert shop.found() == [
        ("breaking", RULE, "$.status", f"tools.py:{line}"),
        ("info", RULE, "$.carrier"),
    ]


def test_requests_that_differ_by_an_id_a_time_or_a_token_pair_up(shop):
    fetch = """\
        job = httpx.post(URL + '/jobs', json={'at': time.time()}).json()['job_id']
        body = httpx.get(f'{URL}/jobs/{job}', params={'nonce': uuid.uuid4().hex}).json()
        """

    class Routes(dict):
        names = iter(["first", "second", "third"])

        def get(self, line, _):
            return {"job_id": next(self.names)} if "POST" in line else self["GET /orders/7"]

    shop.api.routes = Routes(shop.api.routes)
    shop.save(fetch + STATUS, fetch="", rest="import time, uuid")
    assert shop.found() == []

    shop.serve(STATE)
    [finding] = shop.findings()
    assert (finding["severity"], finding["upstream"]["request"]) == ("breaking", "GET /jobs/{id}")


def test_a_lost_key_that_goes_into_the_next_request_is_breaking(shop):
    for name in ("Parcel+Post", "Parcel%20Post", ""):  # httpx has spelt a space in both ways.
        shop.api.routes[f"GET /carriers?name={name}"] = {"days": 2}
    asked = "httpx.get(URL + '/carriers', params={'name': body.get('carrier')})"
    body = f"return '%(days)s days' % {asked}.json()"
    shop.save(body, "2 days")
    shop.serve(renamed(ORDER, carrier="courier"))

    assert shop.found() == [("breaking", RULE, "$.carrier", "tools.py:6")]


def test_a_route_that_is_gone_is_breaking_although_the_tool_swallows_that(shop):
    shop.api.routes["GET /alerts"] = {"alerts": ["Strike"]}
    fetch = "alerts = httpx.get(URL + '/alerts').json().get('alerts', [])\n"
    shop.save(
        "return ' '.join(alerts) + httpx.get(f'{URL}/orders/{n}').json()['status']",
        "Strike shipped",
        fetch=fetch,
    )
    shop.api.routes["GET /alerts"] = Reply(410, {"message": "Gone"})

    [finding] = shop.findings()
    assert (finding["severity"], finding["upstream"]["rule"]) == ("breaking", "tool-gone")


def test_an_outage_in_a_successs_place_is_no_drift_and_no_evidence(shop):
    shop.save()
    shop.serve({"error": "Rate limit exceeded"})

    checked = shop.project.check("--live")
    assert (checked.code, checked.alarms) == (3, [])


def test_tokens_and_model_calls_are_not_judged_and_no_credential_is_saved(shop):
    token, key = "c2f1-fetched-a81d", "0f4c9a7be21d48c3a5e6"
    routes = shop.api.routes
    routes["POST /oauth/token"] = {"access_token": token, "scope": "all"}
    routes["POST /v1/chat/completions"] = {"text": "Order 7 is shipped", "usage": 3}
    routes[f"GET /orders/7?session={token}&appid={key}"] = lambda _: routes["GET /orders/7"]
    body = f"""
        session = httpx.post(URL + '/oauth/token').json()['access_token']
        body = httpx.get(f'{{URL}}/orders/7?session={{session}}&appid={key}').json()
        return httpx.post(URL + '/v1/chat/completions', json=[body['status']]).json()['text']
    """
    shop.save(body, fetch="")
    assert [secret for secret in (token, key) if secret in str(shop.fixture)] == []
    assert shop.project.check("--offline").code == 0

    routes["POST /oauth/token"] = {"access_token": token}
    routes["POST /v1/chat/completions"] = {"text": "Order 7 is shipped"}
    assert shop.found() == []
    shop.serve(STATE)
    assert shop.found() == [("breaking", RULE, "$.status", "tools.py:7")]


def test_a_tool_that_writes_is_never_run_again(shop):
    body = f"print(file=open('runs.txt', 'a')); {STATUS}"
    shop.save(body, "Order 7 is shipped", "--allow-writes", table='effect = "write"')
    shop.serve(STATE)

    [finding] = shop.findings("--allow-writes")
    assert (finding["severity"], finding["evidence"]["summary"][-9:]) == ("warning", "it writes")
    assert shop.project.files()["runs.txt"] == b"\n\n"


@pytest.mark.parametrize(
    "connect",
    ["socket.create_connection(('127.0.0.1', {port})).close()", "subprocess.run(['true'])"],
)
def test_a_tool_that_needs_more_than_its_saved_answers_is_not_run_again(shop, connect):
    fetch = "body = httpx.get(f'{URL}/orders/{n}').json(); " + connect.format(
        port=shop.api.server_port
    )
    shop.save(fetch=fetch + "\n", rest="import socket, subprocess")
    shop.serve(STATE)

    [finding] = shop.findings()
    assert finding["severity"] == "warning"
    assert "could not be run again" in finding["evidence"]["summary"]


def test_optional_holds_in_the_apis_answer(shop):
    shop.save(table='optional = ["$.status"]')
    shop.serve({key: value for key, value in ORDER.items() if key != "status"})

    assert shop.found() == []


def test_an_element_of_xml_that_the_tool_reads(shop):
    shop.serve(xml := "<order><status>shipped</status><carrier>Post</carrier></order>")
    fetch = "body = fromstring(httpx.get(f'{URL}/orders/{n}').text)\n"
    shop.save(
        STATUS.replace(".get", ".findtext"),
        fetch=fetch,
        rest="from xml.etree.ElementTree import fromstring",
    )

    shop.serve(xml.replace("carrier", "courier"))
    assert shop.found() == [("info", RULE, "$")]
    shop.serve(xml.replace("status", "state"))
    assert shop.found() == [("breaking", RULE, "$", "tools.py:6")]


def test_a_correction_that_is_misspelt_is_still_breaking(shop):
    shop.save()
    shop.serve(STATE)
    shop.write(STATUS.replace("status", "State"))

    assert shop.found() == BREAKS


def test_a_corrected_tool_that_shows_only_a_time_is_accepted(shop):
    shop.serve(ORDER | {"at": "09:30"})
    shop.save(body := "return 'Due at ' + body.get('at', '00:00')", "Due at 09:30")
    shop.serve(ORDER | {"due": "09:30"})
    assert shop.found() == [("breaking", RULE, "$.at", "tools.py:6")]

    shop.write(body.replace("'at'", "'due'"))
    assert shop.found() == [("info", RULE, "$.at")]


def test_a_key_that_only_the_fresh_values_lead_to_is_read(shop):
    shop.serve(ORDER | {"late": False})
    shop.save(
        "return body.get('carrier', 'Nobody') + ' is late' if body['late'] else 'Fine'", "Fine"
    )
    shop.serve(renamed(ORDER, carrier="courier") | {"late": True})

    assert shop.found() == [("breaking", RULE, "$.carrier", "tools.py:6")]


def test_keys_that_are_replaced_while_the_values_move_on(shop):
    shop.serve({"temp": 3, "wind": "NW"})
    shop.save(body := "return f\"{body.get('temp', '?')} C\"", "3 C")
    shop.serve({"celsius": 9, "breeze": "S"})
    assert shop.found() == [("breaking", RULE, "$", "tools.py:6")]

    shop.write(body.replace(".get('temp', '?')", "['celsius']"))
    assert shop.found() == [("info", RULE, "$")]


def test_the_details_of_other_names_pair_up(shop):
    def serve(name, key):
        shop.api.routes["GET /top"] = [{"name": name}]
        shop.api.routes[f"GET /r/{name}"] = {"name": name, key: 5}

    serve("flask", "stars")
    fetch = "body = httpx.get(URL + '/r/' + httpx.get(URL + '/top').json()[0]['name']).json()\n"
    shop.save("return '%d stars' % body.get('stars', 0)", "5 stars", fetch=fetch)
    serve("numpy", "stars_count")

    assert shop.found() == [("breaking", RULE, "$.stars", "tools.py:6")]


def test_the_line_is_the_one_that_gives_a_helper_the_key(shop):
    shop.save(
        "return f\"Order {n} is {pick(body, 'status')}\"", rest="pick = lambda d, k: d.get(k)"
    )
    shop.serve(STATE)

    assert shop.found() == BREAKS


def test_a_namesake_in_an_answer_that_cannot_be_watched_is_no_warning(shop):
    shop.serve(ORDER | {"payment": {"status": "paid", "by": "card"}})
    shop.save(
        fetch="body = msgspec.json.decode(httpx.get(URL + '/orders/7').content)\n",
        rest="import msgspec",
    )
    shop.serve(ORDER | {"payment": {"by": "card"}})

    assert shop.found() == [("info", RULE, "$.payment.status")]


def test_a_project_may_lie_in_a_folder_that_is_named_like_site_packages(tmp_path, api):
    shop = Shop(Workspace(tmp_path / "shop-packages"), api)
    shop.save()
    shop.serve(STATE)

    assert shop.found() == BREAKS
