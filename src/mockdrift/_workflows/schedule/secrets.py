"""The names of the variables that the weekly job must be given."""

from collections.abc import Sequence

from mockdrift._config.model import Config
from mockdrift._config.variables import variables_in

_AWS_KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
_ON_EVERY_RUNNER = {"CI", "HOME", "LANG", "PATH", "PWD", "SHELL", "TMPDIR", "USER"}


def of_services(config: Config) -> list[str]:
    """Every `${VAR}` of the services, and what boto3 reads by itself."""
    names = []
    for service in config.services.values():
        names += variables_in(service.settings)
        if service.kind == "aws":
            names += _AWS_KEYS
            names += [] if "region" in service.settings else ["AWS_DEFAULT_REGION"]
    return [name for name in names if name not in _ON_EVERY_RUNNER]


def of_traces(paths: Sequence[str]) -> list[str]:
    return _AWS_KEYS if any(path.startswith("s3://") for path in paths) else []
