"""Reading the configuration, and what is said when it is wrong."""

from datetime import UTC, date, datetime

import pytest

from mockdrift import ConfigError
from mockdrift._config.effects import effect_of, unknown_effect
from mockdrift._config.loading import load_config
from mockdrift._config.model import Service, Tool
from mockdrift._config.probes import fill_probe
from mockdrift._config.variables import expand, redactor_of
from mockdrift._transports.kinds import KINDS

SHOP = '[services.shop]\nkind = "http"\nurl = "http://a"\n'
UNDO = '[tools.t.cleanup]\ntool = "u"\nargs = { id = "{id}" }\n'


def load(folder, text, env=None):
    (folder / "drift.toml").write_text(text)
    return load_config(folder / "drift.toml", env)


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("scenarios = ", "end of document", "not valid TOML"),
        ('senarios = "a"', "senarios", "Did you mean 'scenarios'?"),
        ("version = 2", None, "format version 2"),
        ('[services.a]\nkind = "htp"', "services.a.kind", "Did you mean 'http'?"),
        ('[services.a]\nkind = "http"\nulr = "x"', "services.a.ulr", "Did you mean 'url'?"),
        ('[services.a]\nkind = "mcp"', "services.a", "either 'command' or 'url'"),
        (SHOP + "timeout = 0", "services.shop.timeout", "more than 0"),
        (SHOP + '[tools.t]\nservice = "shpo"', "tools.t.service", "Did you mean 'shop'?"),
        (SHOP + '[tools.t]\nservice = "shop"\ncall = "/a"', "tools.t.call", "GET /orders"),
        (SHOP + '[env.x.services.shop]\nulr = "b"', "env.x.services.shop.ulr", "unknown key"),
        (SHOP + "[env.x.services.shop]\nurl = { a = 1 }", "env.x.services.shop.url", "a string"),
        ('[tools.t]\nignore = "$.a"', "tools.t.ignore", "must be a list"),
        ('[tools.t]\nignore = ["a"]', "tools.t.ignore", "starts with '$'"),
        ('[tools.t]\noutage_when = "("', "tools.t.outage_when", "unterminated"),
        ('[tools.t]\nprobes = [{ a = "{today-x}" }]', "tools.t.probes", "cannot read"),
        (UNDO + 'pattern = "(?P<id>"', "tools.t.cleanup.pattern", "unterminated"),
        (UNDO + 'pattern = "T-(.+)"', "tools.t.cleanup.pattern", "no named group"),
        (UNDO + 'pattern = "(?P<key>.+)"', "tools.t.cleanup.args", "{key}"),
        (UNDO + 'function = "a:b"', "tools.t.cleanup", "either 'tool' or 'function'"),
        ('[tools.t.cleanup]\nfunction = "undo"', "tools.t.cleanup.function", "module:function"),
        ('[tools.t.cleanup]\nfunction = "a:b"\nargs = {}', "tools.t.cleanup.args", "a `tool`"),
        (
            '[[waivers]]\ntool = "t"\nreason = "r"\nuntil = 2027-01-01\nrule = "field-gone"',
            "waivers[0].rule",
            "cannot be 'field-gone'",
        ),
        ('[[waivers]]\ntool = "t"\nreason = "r"', "waivers[0]", "'until' is missing"),
        ('[[waivers]]\ntool = "t"\nreason = "r"\nuntil = 5', "waivers[0].until", "isoformat"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, place, words):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, text)

    assert raised.value.place == place
    assert words in str(raised.value)


@pytest.mark.parametrize("schema", ['{"type": 5}', '{"$ref": "http://127.0.0.1:9/a.json"}'])
def test_a_schema_of_the_users_must_be_valid_and_whole(tmp_path, schema):
    (tmp_path / "s.json").write_text(schema)

    with pytest.raises(ConfigError, match="not a usable JSON Schema"):
        load(tmp_path, '[tools.t]\nschema = "s.json"')


def test_the_nearest_configuration_is_found_and_its_paths_start_from_it(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.drift]\nscenarios = "s"', encoding="utf-8-sig")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/pyproject.toml").write_text("[project]")
    monkeypatch.chdir(tmp_path / "sub")

    assert load_config().scenarios == tmp_path / "s"


def test_an_environment_overrides_key_by_key(tmp_path):
    text = SHOP + 'headers = { A = "1" }\n[env.x.services.shop]\nheaders = { B = "2" }'

    assert load(tmp_path, text, "x").services["shop"].settings == {
        "url": "http://a",
        "headers": {"A": "1", "B": "2"},
    }
    with pytest.raises(ConfigError, match="no environment is named 'y'"):
        load(tmp_path, text, "y")


def test_variables_have_defaults_and_an_empty_one_is_missing(monkeypatch):
    monkeypatch.setenv("SET", "a\n")
    monkeypatch.setenv("EMPTY", "")

    assert expand(["${SET}", "${EMPTY:-b}", "${EMPTY:-}"], "p", "f") == ["a", "b", ""]
    with pytest.raises(ConfigError, match=r"p\.url: the environment variable EMPTY is empty"):
        expand({"url": "${EMPTY}"}, "p", "f")


def test_the_secrets_are_those_in_headers_and_credentials_and_not_the_address(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("URL", "http://app:secret-1@shop.example?key=secret-2")
    monkeypatch.setenv("WHO", "secret-3")
    text = '[services.a]\nkind = "http"\nurl = "${URL}"\nheaders = { X-Auth = "${WHO}" }'

    assert redactor_of(load(tmp_path, text)).secrets == {"secret-1", "secret-2", "secret-3"}


def test_probes_have_dates_relative_to_now():
    probe = {"a": "{today-7:%d.%m.%Y}", "b": ["{now+2h}", "{today}"], "c": date(2027, 1, 1), "d": 1}

    assert fill_probe(probe, datetime(2027, 1, 4, 6, tzinfo=UTC)) == {
        "a": "28.12.2026",
        "b": ["2027-01-04T08:00:00Z", "2027-01-04"],
        "c": "2027-01-01",
        "d": 1,
    }


@pytest.mark.parametrize(
    ("kind", "target", "own", "hint", "blanket", "expected"),
    [
        ("http", "POST /search", "read", None, None, "read"),
        ("http", "POST /search", None, None, "read", "write"),
        ("http", "GET /a", None, None, "write", "read"),
        ("aws", "dynamodb.batch_get_item", None, None, None, "read"),
        ("aws", "sqs.receive_message", None, None, "read", "write"),
        ("aws", "sts.get_session_token", None, None, None, "write"),
        ("mcp", "weather", None, "write", "read", "write"),
        ("mcp", "weather", None, None, None, None),
        ("python", "weather", None, None, "read", "read"),
        ("python", "get_refund", None, None, "read", "read"),
        ("python", "delete_order", None, None, "read", None),
        ("python", "sendMail", None, None, "read", None),
        ("python", "github.issues.create", None, None, "read", None),
        ("python", "get_or_create_user", None, None, "read", None),
    ],
)
def test_what_decides_an_effect(kind, target, own, hint, blanket, expected):
    tool = Tool("tool", target, Service("s", KINDS[kind], {}, effect=blanket), own)

    assert effect_of(tool, hint) == expected


@pytest.mark.parametrize(
    "name",
    [
        "get_order",
        "listOrders",
        "search_docs",
        "order_lookup",
        "github.list_issues",
        "find_and_read",
    ],
)
def test_a_name_that_says_it_reads_is_offered_that_effect(name):
    assert 'effect = "read"' in unknown_effect(Tool(name, name), "drift.toml")


@pytest.mark.parametrize(
    "name",
    [
        *("issue_compensation", "weather", "erstatten", "send_mail", "issue_check"),
        *("increment_view_count", "flush_query_cache", "check_in_guest", "get_and_redeem_voucher"),
    ],
)
def test_any_other_name_is_not_offered_read(name):
    advice = unknown_effect(Tool(name, name), "drift.toml")

    assert ('effect = "read"' in advice, f"[tools.{name}]" in advice) == (False, True)
