import asyncio
import json
from pathlib import Path

from agent import run
from agents import set_trace_processors, set_tracing_disabled
from agents.tracing.processors import BatchTraceProcessor, TracingExporter


class ToFile(TracingExporter):
    def export(self, items):
        with Path("trace.json").open("a") as file:
            print(json.dumps({"data": [item.export() for item in items]}), file=file)


set_trace_processors([BatchTraceProcessor(ToFile())])
set_tracing_disabled(False)  # The scripted model turns it off.
print(asyncio.run(run("Where is order 1001?", {"customer": "anna"})))
