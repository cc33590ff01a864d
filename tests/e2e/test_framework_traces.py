"""A real agent framework, traced by the real OpenTelemetry SDK, repairs a scenario."""

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

from tests.support.project import call


def spans_of_a_run(*, include_content=True):
    def model(messages, _):
        asking = ToolCallPart("get_order", {"order_id": 58201})
        return ModelResponse(parts=[TextPart("It is on its way.") if messages[1:] else asking])

    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    agent = Agent(FunctionModel(model))
    agent.instrument = InstrumentationSettings(
        tracer_provider=provider, include_content=include_content
    )

    @agent.tool_plain
    def get_order(order_id: int) -> dict:
        return {"id": order_id, "order_status": "sent", "total": "9.90"}

    agent.run_sync("Where is order 58201?")
    return exporter.get_finished_spans()


def as_protobuf(spans):
    return encode_spans(spans).SerializeToString()


def as_console(spans):
    return "\n".join(span.to_json() for span in spans).encode()


@pytest.fixture(autouse=True)
def scenario(project):
    project.scenario("a", call("get_order", {"id": 1, "status": "new", "total": 42.5}, order_id=1))


@pytest.mark.parametrize("export", [as_protobuf, as_console])
def test_check_refresh_and_record(project, export):
    project.write("trace", export(spans_of_a_run()))

    assert project.check("--traces", "trace").stale == ["a"]
    assert project.run("refresh", "--from-traces", "trace").code == 0
    assert project.recorded("a") == [{"id": 1, "order_status": "new", "total": "42.50"}]

    assert project.run("record", "--from-traces", "trace").code == 0
    assert any(name.startswith("tests/scenarios/where-is-order-58201") for name in project.files())
    assert project.check().code == 0


def test_spans_with_no_content_name_the_setting(project):
    project.write("trace", as_protobuf(spans_of_a_run(include_content=False)))

    ran = project.run("check", "--traces", "trace")

    assert (ran.code, "include_content" in ran.out) == (3, True)
