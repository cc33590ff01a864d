"""The table of rules, for `drift explain`."""

import textwrap

from mockdrift._core.compare.changes import Rule, Severity
from mockdrift._core.compare.rules import RULES, pins
from mockdrift._reports.terminal import dim, paragraphs, styled


def listing() -> str:
    rows = (
        f"{styled(rule.id.ljust(20), bold=True)}{rule.severity:10}"
        + dim(textwrap.shorten(rule.fires, 68, placeholder="…"))
        for rule in RULES.values()
    )
    return paragraphs(rows, ["For one of them: drift explain RULE"])


def page(rule: Rule) -> str:
    sections = (
        [
            styled(title, bold=True),
            *textwrap.wrap(text, 88, initial_indent="  ", subsequent_indent="  "),
        ]
        for title, text in _sections(rule)
    )
    return paragraphs([f"{styled(rule.id, bold=True)}  {dim(rule.severity)}"], *sections)


def _sections(rule: Rule) -> list[tuple[str, str]]:
    sections = [
        ("Fires when", rule.fires),
        ("Stays quiet when", rule.quiet),
        ("What to do", rule.advice),
    ]
    if rule.severity is not Severity.INFO:
        waiver = f'a [[waivers]] entry with the tool, rule = "{rule.id}", a reason and a date'
        advice = f"Put the path in the tool's `ignore`, or for a while add {waiver}."
        advice = f"For a while, add {waiver}." if rule in vars(pins).values() else advice
        sections.append(("To live with it", advice))
    return sections
