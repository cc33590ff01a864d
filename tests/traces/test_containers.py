"""The same two spans, one sound and one failed, in each export that holds spans."""

import base64
import json
import re

import pytest

from mockdrift._core.calls.call import UNKNOWN_ERROR
from tests.traces.builders import NOON, TRACE, clean, gen_ai, otlp, span, told

NOON_TEXT = "2026-12-25T12:00:00.0000000Z"
EXCEPTION = {"exception.type": "shop.SoldOut", "exception.message": "none left"}


def otlp_span(failed):
    if failed:
        return span(gen_ai(), status={"code": 2}, events={"exception": EXCEPTION})
    return span(gen_ai(), status={})


def tempo_v1(failed):
    encoded = base64.b64encode(bytes.fromhex(TRACE)).decode()
    return {"batches": otlp(otlp_span(failed) | {"traceId": encoded})["resourceSpans"]}


def tempo_v2(failed):
    return {"trace": otlp(otlp_span(failed)), "status": "PARTIAL"}


def snake_case(failed):
    text = json.dumps(otlp(otlp_span(failed)))
    return json.loads(re.sub(r"(?<=[a-z])[A-Z](?=\w*\":)", lambda m: f"_{m[0].lower()}", text))


def zipkin(failed):
    tags = gen_ai() | ({"error": ""} if failed else {})
    notes = [{"value": json.dumps({"exception": EXCEPTION})}] if failed else [{"value": "sent"}]
    ids = {"traceId": TRACE, "id": str(failed)}
    return [[{**ids, "timestamp": NOON * 10**6, "tags": tags, "annotations": notes}]]


def jaeger(failed):
    def tags(values):
        return [{"key": key, "value": value} for key, value in values.items()]

    tool = {"traceID": TRACE, "spanID": str(failed), "operationName": "x"}
    tool |= {"startTime": NOON * 10**6, "tags": tags(gen_ai(error=failed))}
    tool["logs"] = [{"fields": tags({"event": "exception", **EXCEPTION})}] * failed
    return {"data": [{"traceID": TRACE, "spans": [tool], "processes": {}}]}


def cloudwatch(failed):
    tool = {"traceId": TRACE, "spanId": str(failed), "name": "x", "attributes": gen_ai()}
    tool |= {"startTimeUnixNano": NOON * 10**9, "status": {"code": "ERROR" if failed else "OK"}}
    return tool | {"events": [{"name": "exception", "attributes": EXCEPTION}] * failed}


def logs_insights(failed):
    return {"results": [[{"field": "@message", "value": json.dumps(cloudwatch(failed))}]]}


def log_events(failed):
    return {"events": [{"timestamp": 1, "message": json.dumps(cloudwatch(failed))}]}


def app_dependencies(failed):
    properties = json.dumps(gen_ai(**{"error.type": "SoldOut"} if failed else {}))
    row = {"OperationId": TRACE, "TimeGenerated": NOON_TEXT, "Success": not failed}
    row["Properties"] = properties
    return {"tables": [{"columns": [{"name": name} for name in row], "rows": [[*row.values()]]}]}


def dependencies(failed):
    row = {"operation_Id": TRACE, "timestamp": NOON_TEXT, "success": str(not failed)}
    return [row | {"customDimensions": gen_ai()}]


def phoenix(failed):
    tool = {"name": "stock", "span_kind": "TOOL", "context": {"trace_id": TRACE}}
    tool |= {"start_time": NOON_TEXT, "status_code": "ERROR" if failed else "OK"}
    tool["attributes"] = {"input.value": '{"sku": "A"}', "output.value": '{"left": 3}'}
    return {"data": [tool], "next_cursor": None}


def langfuse_api(failed):
    tool = {"type": "TOOL", "name": "stock", "traceId": TRACE, "startTime": NOON_TEXT}
    tool |= {"input": '{"sku": "A"}', "output": '{"left": 3}'}
    return {"data": [tool | {"level": "ERROR" if failed else "DEFAULT"}], "meta": {}}


@pytest.mark.parametrize(
    ("export", "error"),
    [
        (tempo_v1, "SoldOut"),
        (tempo_v2, "SoldOut"),
        (snake_case, "SoldOut"),
        (zipkin, "SoldOut"),
        (jaeger, "SoldOut"),
        (cloudwatch, "SoldOut"),
        (logs_insights, "SoldOut"),
        (log_events, "SoldOut"),
        (app_dependencies, "SoldOut"),
        (dependencies, UNKNOWN_ERROR),
        (phoenix, UNKNOWN_ERROR),
        (langfuse_api, UNKNOWN_ERROR),
    ],
)
def test_every_export_gives_the_same_calls(tmp_path, export, error):
    calls = clean(tmp_path, export(failed=False), export(failed=True))

    assert told(calls) == [("stock", {"sku": "A"}, '{"left": 3}'), ("stock", {"sku": "A"}, error)]
    assert {(found.run, found.at) for found in calls} == {(TRACE, NOON)}


def test_structured_otlp_values_keep_their_types(tmp_path):
    items = [{"intValue": "7"}, {"doubleValue": 0.5}, {"boolValue": False}, {"stringValue": ""}, {}]
    value = {"kvlistValue": {"values": [{"key": "a", "value": {"arrayValue": {"values": items}}}]}}
    tool = span(gen_ai(result=None))
    tool["attributes"].append({"key": "gen_ai.tool.call.result", "value": value})

    assert [found.result for found in clean(tmp_path, otlp(tool))] == [
        {"a": [7, 0.5, False, "", None]}
    ]
