"""What is replaced by a stand-in, and what is not."""

import re
from datetime import date, datetime

import pytest

from mockdrift._core.calls.call import Call, Failure
from mockdrift._core.calls.policy import Policy
from mockdrift._core.calls.redaction import Redactor, values_held
from mockdrift._core.evidence.counting import shape_of
from mockdrift._core.values.json import canonical
from mockdrift._core.values.paths import parse
from mockdrift._core.values.secrets import is_stand_in, secret_variables

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-" + "ant-a1b2c3d4e5f6g7h8i9j0"
PRIVATE = [
    ({"note": f"use {KEY} please"}, KEY),
    ({"note": "ghp" + "_a1B2c3D4e5F6g7H8i9J0"}, "a1B2c3D4"),
    ({"note": "AKIA" + "ABCDEFGH12345678"}, "ABCDEFGH"),
    ({"note": "eyJhbGciOiJI.eyJzdWIiOiIx.c2ln"}, "eyJzdWIi"),
    ({"note": "Bearer abc123def456"}, "abc123"),
    ({"url": "https://x.example/a?api_key=opensesame&b=1"}, "opensesame"),
    ({"dsn": "postgres://app:opensesame@db/shop"}, "opensesame"),
    ({"password": "hunter"}, "hunter"),
    ({"refreshToken": "opensesame"}, "opensesame"),
    ({"page_access_token": "opensesame"}, "opensesame"),
    ({"pagerduty_token": "opensesame"}, "opensesame"),
    ({"NEXTAUTH_SECRET": "opensesame"}, "opensesame"),
    ({"sync_password": "opensesame"}, "opensesame"),
    ({"password": {"S": "hunter"}}, "hunter"),
    ([{"name": "Authorization", "value": "opensesame"}], "opensesame"),
    ({"text": '{"api_key": "opensesame"}'}, "opensesame"),
    ({"credentials": {"key": "opensesame"}}, "opensesame"),
    ({"api_keys": ["opensesame"]}, "opensesame"),
    ({"Type": "SecureString", "Value": "opensesame"}, "opensesame"),
    ("<password>opensesame</password>", "opensesame"),
    ("User: ada\nPassword: opensesame", "opensesame"),
    ('data: {"pin": "4821"}\n\ndata: {"n": 1}\n\n', "4821"),
    ("Phone: 0791234567", "1234567"),
    ({"phones": ["0791234567"]}, "1234567"),
    ({"to": "whatsapp:+14155552675"}, "5552675"),
    ({"phone": {"number": "0171 2345678"}}, "2345678"),
    ("https://hooks.slack.com/" + "services/T0000/B0000/opensesame", "opensesame"),
    ("/find?u=cy.ng%40example.org", "cy.ng"),
    ("jörg@müller.example", "jörg"),
    ("4012.8888.8888.1881", "8888"),
    ({"note": "Write to ada@example.org."}, "ada@"),
    ({"ada@example.org": 1}, "ada@"),
    ({"note": "Call +49 30 901820 now"}, "901820"),
    ({"note": "(415) 555-0134"}, "0134"),
    ({"phone": "030901820"}, "901820"),
    ({"note": "4111 1111 1111 1111"}, "1111 1111"),
    ({"card_number": 4111111111111111}, "41111111"),
]


@pytest.mark.parametrize(("value", "secret"), PRIVATE)
def test_a_secret_becomes_a_stable_stand_in_that_can_be_told(value, secret):
    clean = Redactor().value(value)

    assert secret not in canonical(clean)
    assert is_stand_in(canonical(clean))
    assert Redactor().value(clean) == clean == Redactor().value(value)


@pytest.mark.parametrize(
    "value",
    [
        {"order_id": "4111111111111111", "n": 4111111111111111, "ref": "4111111111111112"},
        {"at": "2027-01-04T06:00:00+01:00", "day": "2027-01-04", "epoch": "1799042400000"},
        {"amount": "+1234567.89", "total": 1234.5, "zip": "10115", "sku": "sk-8"},
        {"id": "3f2b8c1e-9d4a-4b6f-8a7c-5e1d2c3b4a59", "sha": "2a971c4e38c6d6693f7ad8b6768e4d74"},
        {"next_page_token": "abcdefgh123", "max_tokens": 5, "token": "ETH", "has_password": True},
        dict.fromkeys(["NextToken", "nextForwardToken", "pagetoken", "ClientToken"], "abcdefgh123"),
        {"repo": "git@example.org:a/b.git", "text": "The bearer of basic knowledge"},
        {"logo": "logo@2x.png", "sku": "123-456-7890", "tracking_number": "4111111111111111"},
        {"authorization": "approved", "url": "/orders/4111111111111111"},
        {"note": "4111111111111112", "text": '{ "a" :1 }', "api_key": ""},
        {"authorization": {"id": "auth_1", "amount": 5}},
    ],
)
def test_ordinary_values_stay(value):
    assert Redactor().value(value) == value
    assert not is_stand_in(canonical(value))


def test_a_stand_in_has_the_shape_of_its_original():
    clean = Redactor().value({"a": "ada@example.org", "b": "4111-1111-1111-1111", "pin": 1234})

    assert re.fullmatch(r"[\w-]+@[\w.]+", clean["a"])
    assert re.fullmatch(r"(\d{4}-){3}\d{4}", clean["b"])
    assert isinstance(clean["pin"], int)


def test_a_redacted_date_is_still_a_date():
    clean = Redactor().value({"born": "1984-03-31"}, Policy(redact=(parse("$.born"),)))

    assert date.fromisoformat(clean["born"]).year != 1984
    assert is_stand_in(clean["born"])


def test_a_redacted_text_that_starts_with_a_time_goes_whole():
    value = {"at": "1984-03-31T10:15:00.5+01:00", "note": "1984-03-31 10:15 Chest pain"}
    clean = Redactor().value(value, Policy(redact=(parse("$.*"),)))

    assert datetime.fromisoformat(clean["at"]).year != 1984
    assert "Chest" not in clean["note"]


def test_what_a_recording_holds_stays_unless_it_is_a_secret_of_the_configuration():
    held = values_held([{"note": "Ask ada@example.org", "t": "opensesame"}])
    redactor = Redactor(frozenset(["opensesame"]), held)

    clean = redactor.value(["ada@example.org", "bo@example.org", "opensesame"])

    assert [is_stand_in(text) for text in clean] == [False, True, True]


def test_redact_follows_its_value_through_the_result_and_keep_is_its_opposite():
    policy = Policy(redact=(parse("$.who"),), keep=(parse("$.help"),))
    value = {"who": {"name": "Ada King", "age": 36}, "text": "Dear Ada King", "help": "a@b.org"}

    clean = Redactor().value(value | {"n": 36}, policy)

    assert "Ada" not in canonical(clean)
    assert (clean["who"]["age"] == 36, clean["n"], clean["help"]) == (False, 36, "a@b.org")


@pytest.mark.parametrize(
    "value",
    [{"who": 'Ada King wrote:\n{"to": "bo@example.org"}'}, 'data: {"who": "Ada King"}\n\n'],
    ids=["lines at the path", "the path in a line"],
)
def test_redact_holds_in_text_with_lines_of_json(value):
    assert "Ada" not in canonical(Redactor().value(value, Policy(redact=(parse("$.who"),))))


def test_the_text_around_a_secret_stays():
    clean = Redactor(frozenset(["open/sesame"])).text("/a?token=abcd1234&q=open%2Fsesame&n=1")

    assert re.fullmatch(r"/a\?token=REDACTED\w+&q=REDACTED\w+&n=1", clean)


@pytest.mark.parametrize(
    ("secret", "text"),
    [("hunter22&sesame", "Refused password={}"), ("sesame <ada@example.org>", "Sent by {}.")],
)
def test_a_secret_goes_whole_where_a_pattern_matches_a_part_of_it(secret, text):
    assert "sesame" not in Redactor(frozenset([secret])).text(text.format(secret))


def test_a_known_address_stays_inside_a_new_text():
    redactor = Redactor(known=values_held(["Ask ada@example.org"]))

    assert redactor.text("Write to ada@example.org") == "Write to ada@example.org"


def test_a_call_is_redacted_in_its_arguments_its_error_and_its_result():
    policy, who = Policy(redact=(parse("$.who"),)), {"who": "Ada King"}
    failed = Call("t", {"to": "a@b.org"}, error=Failure("E", "No a@b.org", {"to": "a@b.org"}))
    mail = Redactor().text("a@b.org")

    assert Redactor().call(failed, policy) == Call(
        "t", {"to": mail}, error=Failure("E", f"No {mail}", {"to": mail})
    )
    assert Redactor().call(failed, policy, args=False).args == failed.args
    clean = Redactor().call(Call("t", who, who), policy)
    assert clean.args == clean.result != who


def test_redact_follows_a_place_that_moved_and_what_is_inside_it():
    policy = Policy(redact=(parse("$.a.name"), parse("$.b")))

    moved = policy.after([(("a",), ("data", "a")), (("b", "x"), ("y",)), (("c",), ("d",))])

    assert moved.redact[2:] == (parse("$.data.a.name"), parse("$.y"))


@pytest.mark.parametrize(
    ("pattern", "old", "new", "result"),
    [
        ("$..name", "$.name", "$.title", {"title": "Ada"}),
        ("$..user.name", "$.user.name", "$.user.title", {"user": {"title": "Ada"}}),
        ("$..user.name", "$.user", "$.owner", {"owner": {"name": "Ada"}}),
        ("$..user.name", "$.a.b.user", "$.a.b.owner", {"a": {"b": {"owner": {"name": "Ada"}}}}),
        ("$.a..name", "$.a.user", "$.user", {"user": {"name": "Ada"}}),
    ],
)
def test_redact_at_any_depth_follows_a_move_too(pattern, old, new, result):
    policy = Policy(redact=(parse(pattern),)).after([(parse(old), parse(new))])

    assert "Ada" not in canonical(Redactor().value(result, policy))


def test_a_variable_is_secret_by_its_name_and_its_value_together():
    key = "a1b2c3d4e5"
    variables = {
        "API_KEY": key,
        "BUILD": key,
        "DB_PASSWORD": "postgres",
        "AUTH_SOCK": "/tmp/a1/b2/c3",
    }

    assert secret_variables(variables) == {"API_KEY": key}


def test_a_credential_as_a_key_or_a_tag_is_kept_out_of_the_counts():
    lettered = "sk-" + "live-abcdefghijklmnop"

    assert lettered not in repr(shape_of([{lettered: 1, "type": lettered}]).variants.keys())
    assert list(shape_of([{lettered: 1}]).record.fields) == []
