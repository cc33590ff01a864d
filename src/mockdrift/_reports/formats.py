"""The formats of a report. Each is a module with `render(report)`, imported when it is chosen."""

from importlib import import_module

from mockdrift._core.verdict.report import Report

FORMATS = {
    "text": "text",
    "json": "json_report",
    "junit": "junit",
    "markdown": "markdown",
    "github": "github",
    "html": "html",
}


def render(name: str, report: Report) -> str:
    return str(import_module(f"mockdrift._reports.{FORMATS[name]}").render(report))
