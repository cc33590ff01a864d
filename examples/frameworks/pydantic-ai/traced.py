from pathlib import Path

from agent import run
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from pydantic_ai import Agent, InstrumentationSettings

with Path("trace.json").open("w") as file:
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=file)))
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    print(run("Where is order 1001?", {"customer": "anna"}))
