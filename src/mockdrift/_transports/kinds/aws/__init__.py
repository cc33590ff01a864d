"""Tools that are AWS operations."""

import re
from typing import Any

from mockdrift._core.calls.call import Effect, Failure
from mockdrift._traffic.hooks.aws import aws_failure_of
from mockdrift._transports.base import TEXT, Binding, Kind, Target, Transport

KEY_VARIABLES = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
# botocore's own `readonly` trait is missing from the most used services.
_READ = re.compile(
    r"(?:batch_|transact_|admin_)?(?:get|list|describe|head|query|scan|search|lookup|filter)(?:_|$)"
)
_MINTS = re.compile(r"(?:session|federation|authorization|open_id)_token|credentials|^get_id$")


def _connect(binding: Binding) -> Transport:
    from mockdrift._transports.kinds.aws.transport import Aws

    return Aws(binding)


def _require_operation(target: Target) -> None:
    from mockdrift._transports.kinds.aws.models import operation_model

    operation_model(str(target))


def _effect_of(target: Target, _: object) -> Effect:
    method = str(target).partition(".")[2]
    return "read" if _READ.match(method) and not _MINTS.search(method) else "write"


def _failure_of(error: Any) -> Failure | None:
    return aws_failure_of(error) if isinstance(getattr(error, "response", None), dict) else None


KIND = Kind(
    "aws",
    {"region": TEXT, "profile": TEXT, "endpoint_url": TEXT},
    _connect,
    call_example='"dynamodb.get_item"',
    read_call=lambda call, _: call if isinstance(call, str) and "." in call else None,
    require_target=_require_operation,
    effect_of=_effect_of,
    variables=lambda settings: KEY_VARIABLES + ["AWS_DEFAULT_REGION"] * ("region" not in settings),
    raises=["botocore.exceptions:ClientError"],
    failure_of=_failure_of,
)
