"""Scenarios that replay the model's turns."""

import pytest

from tests.support.models import AGENT, CONFIG, KEY, ORDER, Desk
from tests.support.servers import Reply

SWALLOWING = "ask = run\ndef run(q):\n try: return ask(q)\n except Exception: return 'Sorry.'"
HOURS = ("get_hours", {})


@pytest.fixture
def desk(project, api, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return Desk(project, api)


def test_a_recording_replays_with_no_key_and_no_network(desk):
    desk.record()
    desk.record(name="b", question="And order 7, please?")

    tested = desk.project.pytest()
    assert (tested.names("PASSED"), desk.api.lines) == (["a", "b"], [])
    assert desk.project.check("--offline").code == 0
    [prompt] = desk.prompts
    assert "instructions: |-\n  Be brief.\n  Use your tools.\n" in prompt
    assert KEY.encode() not in b"".join(desk.project.files().values())


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ("PROMPT += '\\nNever use any tool.'", "+ Never use any tool."),
        ("MODEL = 'small-2027-01-04'", "+ small-2027-01-04"),
        ("TOOLS[0]['function']['description'] = 'Cancels it.'", '+  "description": "Cancels it."'),
        ("TOOLS.append({'type': 'function', 'function': {'name': 'pay'}})", "the tool pay is new"),
        (
            "ask = run; run = lambda question: ask(question + ' In French.')",
            "the user's message changed",
        ),
        ("ask = run; run = lambda question: ask(question) + ask(question)", "asked more often"),
    ],
)
def test_turns_say_nothing_of_a_prompt_that_the_model_never_saw(desk, change, shown):
    desk.record()
    desk.agent(change)

    tested = desk.project.pytest()
    assert (tested.names("FAILED"), desk.api.lines) == (["a"], [])
    assert shown in tested.out
    assert "Next: drift record --again tests/scenarios/a.json" in tested.out


def test_dates_ids_and_what_is_named_volatile_do_not_count(desk):
    prompt = "PROMPT += f' It is {{datetime.datetime.now()}}, {}. Run {{uuid.uuid4()}} on {}.'"
    desk.agent(prompt.format("Monday, January 4, 2027", "host-a"))
    desk.record()
    desk.agent(prompt.format("Friday, March 12, 2027", "host-b"))
    assert desk.project.pytest().code == 1

    desk.project.configure(CONFIG + "volatile = ['host-\\w+']")
    assert desk.project.pytest().code == 0


def test_calls_of_one_turn_come_in_any_order_and_turns_do_not(desk):
    desk.turns = [[ORDER, HOURS], "Shipped."]
    desk.agent("ORDER = reversed")
    desk.record()
    desk.turns = [[ORDER], [HOURS], "Shipped."]
    desk.record(name="b")
    assert desk.scenario()["expected"]["tool_sequence"] == ["get_order", "get_hours"]

    desk.agent()
    for name in "ab":
        desk.edit(lambda scenario: scenario["expected"]["tool_sequence"].reverse(), name)
    tested = desk.project.pytest()
    assert (tested.names("PASSED"), tested.names("FAILED")) == (["a"], ["b"])


def test_a_changed_result_fails_nothing_and_is_told(desk):
    desk.record()
    desk.api.routes["GET /orders/7"] = {"id": 7, "state": "shipped"}
    [scenario] = desk.project.check(
        "--live", "--impact", SHOP_URL=desk.api.url, OPENAI_API_KEY="x"
    ).report["scenarios"]
    assert (scenario["impact"], "cannot tell" in scenario["impact_reason"]) == (None, True)
    assert desk.project.run("refresh", "--live", **desk.env).code == 0

    tested = desk.project.pytest()
    assert (tested.code, "turns predate the tool results in tests/" in tested.out) == (0, True)
    assert "POST /v1/chat/completions" not in desk.api.lines


def test_a_scripted_model_wins_and_so_does_the_live_one_when_asked_for(desk):
    desk.record()
    desk.turns[1] = "No idea."
    assert desk.project.pytest("--drift-model", "live", **desk.env).code == 1
    assert desk.api.lines == ["POST /v1/chat/completions"] * 2

    script = "fake_model.script(ScriptedTurn.saying('From the script.'))"
    fixture = f"@pytest.fixture(autouse=True)\ndef model(fake_model): {script}"
    imports = "import pytest\nfrom mockdrift.testing import ScriptedTurn"
    desk.project.write("conftest.py", f"{imports}\n{fixture}")
    assert "From the script." in desk.project.pytest().out


def test_no_model_leaves_the_turns_out(desk):
    desk.record("--no-model")

    assert ("drift_replay" in desk.scenario(), desk.prompts) == (False, [])
    assert desk.project.pytest(**desk.env).code == 0


def test_private_values_reach_no_turn_and_no_prompt(desk):
    address = "ada@example.org"
    desk.api.routes["GET /orders/7"] |= {"email": address}
    desk.turns[1] = f"It has shipped to {address}."
    desk.agent(f"PROMPT += ' Write to {address}. Key: ' + os.environ['OPENAI_API_KEY']")
    desk.record(question=f"Where is order 7 of {address}?")

    saved = b"".join(text for name, text in desk.project.files().items() if name != "agent.py")
    assert [secret for secret in (address, KEY) if secret.encode() in saved] == []
    assert desk.project.pytest().code == 0


def test_an_outage_of_the_model_is_not_recorded_even_if_the_agent_swallows_it(desk):
    desk.turns[1] = Reply(401, {"error": {"message": "Wrong key"}})
    desk.agent(SWALLOWING)

    assert "the model met an outage" in desk.record(code=3).err
    assert not (desk.project.root / "tests").exists()


def test_a_missing_prompt_is_named(desk):
    desk.record()
    [prompt] = (desk.project.root / "tests/scenarios/prompts").iterdir()
    prompt.unlink()

    tested = desk.project.pytest()
    assert (tested.code, f"{prompt.name}: is missing" in tested.out) == (1, True)
    desk.record("--again")
    assert desk.project.pytest().code == 0


def test_again_takes_what_is_out_of_date_and_calls_no_recorded_tool(desk):
    desk.record("--tag", "smoke")
    desk.record("--no-model", name="b")
    assert "Saved the turns of 1 of 1 scenario" in desk.record("--again").out
    assert "No scenario's turns are missing" in desk.record("--again").out
    assert desk.asked == []

    desk.edit(lambda scenario: scenario.update(owner="support"))
    before = desk.scenario()
    desk.agent("PROMPT += ' Be kind.'")
    assert "Saved the turns of 2 of 2 scenarios" in desk.record("--again").out

    assert set(desk.asked) == {"POST /v1/chat/completions"}
    assert desk.scenario() | {"drift_replay": 0} == before | {"drift_replay": 0}
    assert (len(desk.prompts), desk.project.pytest().code) == (1, 0)


def test_again_saves_other_behaviour_only_when_it_is_accepted(desk):
    desk.record()
    desk.turns = [[ORDER], [HOURS], "It has shipped, and we are open."]
    before = desk.project.files()

    shown = desk.record("--again", "a", code=1).out
    assert all(
        part in shown for part in ("get_hours was called", '"It has shipped."', "we are open")
    )
    assert (desk.project.files(), "GET /orders/7" in desk.asked) == (before, False)

    desk.record("--again", "a", "--accept")
    scenario = desk.scenario()
    assert scenario["expected"]["tool_sequence"] == ["get_order", "get_hours"]
    assert [call["tool"] for call in scenario["tool_calls"]] == ["get_order", "get_hours"]
    assert desk.project.pytest().code == 0


def test_a_fixture_of_a_modules_scope_applies_to_a_scenario(desk):
    desk.record()
    fixture = (
        "@pytest.fixture(scope='module', autouse=True)\ndef own(request): print(request.module)"
    )
    desk.project.write("conftest.py", f"import pytest\n{fixture}")

    assert desk.project.pytest().names("PASSED") == ["a"]


def test_a_password_that_the_model_repeats_is_not_saved(desk):
    desk.api.routes["GET /orders/7"] |= {"password": "opensesame"}
    desk.turns[1] = "Use opensesame at the door."

    assert "opensesame" not in desk.record().out + str(desk.scenario())


@pytest.mark.parametrize("status", [400, 404])
def test_a_model_that_only_refuses_replaces_no_turns(desk, status):
    desk.record()
    before, desk.turns[0] = desk.scenario(), Reply(status, {"error": {"message": "No such model"}})
    desk.agent(SWALLOWING)

    desk.record("--again", "a", "--accept", code=3)
    assert desk.scenario() == before


def test_an_example_reply_is_part_of_the_prompt(desk):
    def with_example(reply):
        example = [{"role": "user", "content": "Refund?"}, {"role": "assistant", "content": reply}]
        desk.project.write("agent.py", AGENT.replace("PROMPT}, ", f"PROMPT}}, *{example}, "))

    desk.turns.insert(0, None)
    with_example("Never.")
    desk.record()
    with_example("Always.")

    assert "+ assistant: Always." in desk.project.pytest().out


@pytest.mark.parametrize("place", ["PROMPT", "question"])
def test_a_changed_result_in_the_prompt_excuses_no_other_word(desk, place):
    def with_result(manner):
        told = f"{place} += f' Answer {manner}: {{tools.get_order(7)}}'"
        desk.agent(f"ask = run\ndef run(question):\n global PROMPT\n {told}\n return ask(question)")

    desk.turns = ["Fine."]
    with_result("politely")
    desk.record()
    desk.edit(lambda scenario: scenario["tool_calls"][0].update(result={"id": 8, "state": "lost"}))
    assert desk.project.pytest().code == 0

    with_result("rudely")
    assert desk.project.pytest().code == 1


def test_a_key_that_pydantic_settings_reads_gets_a_stand_in(desk):
    settings = "class Settings(pydantic_settings.BaseSettings): shop_key: str"
    desk.agent(f"import pydantic_settings\n{settings}\nSettings()")
    desk.env |= {"SHOP_KEY": "abcdefgh12345678", "OTHER_KEY": "ijklmnop12345678"}
    desk.record()

    assert "OTHER_KEY" not in desk.scenario()["drift_replay"]["environment"]
    assert desk.project.pytest().code == 0


def test_again_names_every_write_that_it_leaves_behind(desk):
    names = [f"s{n}" for n in range(8)]
    for name in names:
        desk.project.scenario(name, input="Where is order 7?")
    desk.project.configure(CONFIG.replace('"read"', '"write"'))
    desk.agent("import gc\nask = run\ndef run(question):\n gc.collect()\n return ask(question)")

    ran = desk.record("--again", "--allow-writes", code=3)

    assert ran.out.count("Left behind: get_order") == len(names)


def test_again_names_a_call_that_went_to_the_real_tool(desk):
    desk.record()
    desk.api.routes["GET /orders/8"] = {"id": 8, "status": "shipped"}
    desk.turns = [[("get_order", {"order_id": 8})], "It has shipped."]
    assert 'new call: get_order {"order_id": 8}' in desk.record("--again", "a").out

    desk.turns = ["It has shipped."]
    shown = desk.record("--again", "a", code=1).out
    assert ('{"order_id": 8}' in shown, '{"order_id": 7}' in shown) == (True, False)
