"""What an agent reaches outside its tools."""

import socket

import pytest

from tests.support.models import CONFIG, TOOLS, Desk
from tests.support.servers import Reply

SEALED = CONFIG + "sealed = true\n"
URL = "os.environ['SHOP_URL']"
LETTER = "{'id': uuid.uuid4().hex, 'to': 'anna'}"
MAIL = f"httpx.post({URL} + '/mail/send', json={LETTER}).json()['sent']"


@pytest.fixture
def desk(project, api):
    api.routes["POST /mail/send"] = {"sent": True}
    return Desk(project, api)


def also(action):
    return f"import socket\nask = run\ndef run(question):\n assert {action}\n return ask(question)"


def swallowing(action):
    return also("True").replace("assert True", f"try: {action}\n except Exception: pass")


def test_a_read_is_saved_and_replayed_and_another_one_is_refused(desk):
    desk.project.configure(SEALED)
    desk.agent(also(f"httpx.get({URL} + '/hours').json()['open']"))
    desk.record()
    assert desk.project.pytest().code == 0

    desk.agent(swallowing(f"httpx.get({URL} + '/orders/7')"))
    tested = desk.project.pytest()
    assert (tested.code, "GET offline.invalid/orders/7" in tested.out, desk.api.lines) == (
        1,
        True,
        [],
    )


def test_a_write_stops_a_sealed_record_unless_it_is_allowed_and_is_then_replayed_once(desk):
    desk.project.configure(SEALED)
    desk.agent(swallowing(MAIL))
    assert "/mail/send" in desk.record(code=2).err
    assert "POST /mail/send" not in desk.asked

    desk.agent(also(MAIL))
    desk.record("--allow-writes")
    assert desk.scenario()["drift_replay"]["requests"][0]["request"]["body"] == {
        "id": "…",
        "to": "anna",
    }
    assert desk.project.pytest().code == 0
    desk.agent(also(f"{MAIL} and {MAIL}"))
    assert (desk.project.pytest().code, desk.api.lines) == (1, [])
    desk.agent(also(MAIL.replace("anna", "everyone")))
    assert "/mail/send, which is not as recorded" in desk.project.pytest().out
    desk.agent()
    assert "no longer sent: POST /mail/send" in desk.project.pytest().out


def test_an_agent_that_is_not_sealed_is_warned_of_each_write(desk):
    desk.record("--no-model")
    desk.agent(also(MAIL))

    tested = desk.project.pytest(**desk.env)
    assert (tested.code, "/mail/send was really sent" in tested.out) == (0, True)
    assert "/mail/send was sent" in desk.record(name="b").err


def test_a_sealed_agent_without_turns_reaches_its_model_and_nothing_else(desk):
    desk.project.configure(SEALED)
    desk.record("--no-model")
    assert desk.project.pytest(**desk.env).code == 0

    desk.agent(swallowing(MAIL))
    assert desk.project.pytest(**desk.env).code == 1
    assert "POST /mail/send" not in desk.api.lines


def test_any_connection_is_refused_unless_its_host_is_allowed(desk):
    desk.record()
    port = desk.api.server_port
    desk.agent(swallowing(f"socket.create_connection(('localhost', {port})).close()"))
    tested = desk.project.pytest()
    assert (tested.code, f":{port}" in tested.out) == (1, True)

    desk.project.configure(f'{CONFIG}allow = ["localhost:{port}"]')
    assert desk.project.pytest().code == 0


def test_other_fixtures_are_not_sealed(desk):
    desk.record()
    fixture = f"@pytest.fixture(autouse=True)\ndef up(replay): httpx.get('{desk.api.url}/hours')"
    desk.project.write("conftest.py", f"import httpx, pytest\n{fixture}")

    assert (desk.project.pytest().code, desk.api.lines) == (0, ["GET /hours"])


def test_an_export_of_traces_is_no_write_and_goes_nowhere_in_a_replay(desk):
    desk.project.configure(SEALED)
    desk.api.routes["POST /v1/traces"] = {}
    desk.agent(also(f"httpx.post({URL} + '/v1/traces', json=[]).is_success"))
    desk.record()

    assert ("POST /v1/traces" in desk.asked, desk.project.pytest().code, desk.api.lines) == (
        True,
        0,
        [],
    )


def test_a_sealed_record_tries_a_tool_that_is_named_like_a_read_and_refuses_its_writes(desk):
    unconfirmed = CONFIG.replace('effect = "read"', "")
    desk.project.configure(unconfirmed)
    assert "its effect is unknown" in desk.record(code=2).err

    desk.project.configure(unconfirmed + "sealed = true")
    assert 'add `effect = "read"`' in desk.record().err
    assert (desk.project.check("--offline").code, desk.project.check("--live").code) == (0, 3)

    desk.project.write("tools.py", TOOLS.replace("httpx.get", "httpx.post"))
    assert "POST 127.0.0.1" in desk.record(name="b", code=2).err
    assert "POST /orders/7" not in desk.asked


def test_an_outage_of_a_read_is_not_recorded(desk):
    desk.api.routes["GET /hours"] = Reply(503)
    desk.agent(swallowing(f"httpx.get({URL} + '/hours')"))

    assert "/hours met an outage" in desk.record(code=3).err


def test_reads_that_differ_only_in_a_uuid_keep_their_own_answers(desk):
    ids = [f"1b4e28ba-2fa1-41d2-883f-0016d3cca42{n}" for n in range(2)]
    desk.api.routes |= {f"GET /users/{own}": {"id": own} for own in ids}
    reads = f"all(httpx.get({URL} + '/users/' + n).json()['id'] == n for n in {{}})"
    desk.agent(also(reads.format(ids)))
    desk.record()

    desk.agent(also(reads.format(ids[::-1])))
    assert desk.project.pytest().code == 0


def test_mail_by_smtp_is_named(desk):
    desk.record("--no-model")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        desk.agent("import smtplib\n" + swallowing(f"smtplib.SMTP(*{closed.getsockname()})"))

        assert "Mail through 127.0.0.1" in desk.project.pytest(**desk.env).out
        assert "A replay will refuse the connection to 127.0.0.1" in desk.record(name="b").err


def mailing(letter):
    return also(f"httpx.post({URL} + '/mail/send', json={letter}).json()['sent']")


def test_a_write_may_hold_a_number_that_is_as_long_as_a_nonce(desk):
    desk.agent(mailing("{'cost': 4.4999999999999996e-05}"))
    desk.record()

    assert desk.project.pytest().code == 0


def test_base64_in_a_write_is_not_saved_though_it_is_cut_into_lines(desk):
    lines = ["RGVhciBBZGEsIHlvdXIgcGFzc3dvcmQg", "aXMgb3BlbnNlc2FtZS4gQmVzdCwgQm9i"]
    desk.agent(mailing({"raw": "\n".join(["To: anna", "", *lines])}))
    desk.record()

    [saved] = desk.scenario()["drift_replay"]["requests"]
    assert saved["request"]["body"] == {"raw": "To: anna\n\n…\n…"}


def test_a_query_that_is_no_longer_asked_is_no_missing_write(desk):
    desk.agent(mailing({"query": "query { hours }"}))
    desk.record()
    desk.agent()

    tested = desk.project.pytest()
    assert (tested.code, "no longer sent" in tested.out) == (0, False)


def test_a_write_to_aws_that_is_no_longer_sent_is_named(desk):
    desk.record()
    write = {"request": {"aws": "sns.Publish"}, "response": {"status": 200, "parsed": {}}}
    desk.edit(lambda scenario: scenario["drift_replay"].update(requests=[write]))

    assert "no longer sent: sns.Publish" in desk.project.pytest().out


def test_again_renews_a_write_that_holds_the_models_words_and_does_not_send_it(desk):
    send = f"httpx.post({URL} + '/mail/send', json={{'text': (answer := ask(question))}})"
    desk.agent(f"ask = run\ndef run(question):\n {send}\n return answer")
    desk.record()
    desk.turns[1] = "Good news: it has shipped."

    assert "POST /mail/send differs" in desk.record("--again", "a").out
    assert ("POST /mail/send" in desk.asked, desk.project.pytest().code) == (False, 0)


def test_a_secret_of_digits_may_be_sent_as_a_number(desk):
    desk.env["MAIL_SECRET"] = "48151623"
    desk.agent(mailing("{'account': 48151623}"))
    desk.record()

    assert "48151623" not in str(desk.scenario())
