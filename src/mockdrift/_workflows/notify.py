"""`drift check --notify`: tell a webhook of the findings that are new."""

from mockdrift._core.verdict.report import Report
from mockdrift._reports import slack
from mockdrift._transports.webhook import post
from mockdrift._workflows.shared.calling import retry, run_to_the_end, within

_TIMEOUT = 15


def notify(url: str, report: Report) -> None:
    """Raise Unreachable if the message was not taken."""
    body = slack.render(report)
    run_to_the_end(retry(lambda: within(_TIMEOUT, post(url, body))))
