from pathlib import Path

from agent import run
from strands.telemetry import StrandsTelemetry

with Path("trace.json").open("w") as file:
    StrandsTelemetry().setup_console_exporter(out=file)
    print(run("Where is order 1001?", {"customer": "anna"}))
