"""What botocore's service models say of an operation: that it exists, and what it returns."""

from functools import cache
from typing import Any

import botocore.session
from botocore import xform_name
from botocore.exceptions import UnknownServiceError

from mockdrift._core.values.json import JsonObject

_TYPES = {"boolean": "boolean"} | dict.fromkeys(("integer", "long", "float", "double"), "number")


def operation_model(target: str) -> Any:
    """The model of `service.operation`; raise LookupError with the names that there are."""
    service, _, method = target.partition(".")
    try:
        model = _session().get_service_model(service)
    except UnknownServiceError:
        raise LookupError(
            f"botocore does not know '{service}'", service, _session().get_available_services()
        ) from None
    names = {xform_name(name): name for name in model.operation_names}
    if method not in names:
        raise LookupError(f"botocore does not know '{method}'", method, sorted(names))
    return model.operation_model(names[method])


def result_schema(operation: Any) -> JsonObject:
    """A schema of all that boto3 can return for an operation. Members may be left out."""
    definitions: JsonObject = {}

    def schema(shape: Any) -> JsonObject:
        if shape.type_name == "list":
            return {"type": "array", "items": schema(shape.member)}
        if shape.type_name == "map":
            return {"type": "object", "additionalProperties": schema(shape.value)}
        if shape.type_name == "string":
            # botocore hands some strings back parsed, such as IAM's policies.
            is_document = "document" in shape.name.lower() or "Template" in shape.name
            parsed = is_document or shape.serialization.get("jsonvalue")
            return {} if parsed else {"type": ["string", "null"]}
        if (
            shape.type_name != "structure"
            or shape.is_document_type
            or shape.serialization.get("eventstream")
        ):
            return {"type": _TYPES[shape.type_name]} if shape.type_name in _TYPES else {}
        if shape.name not in definitions:
            definitions[shape.name] = body = {"type": "object", "additionalProperties": False}
            body["properties"] = {name: schema(member) for name, member in shape.members.items()}
        return {"$ref": f"#/$defs/{shape.name}"}

    if not operation.output_shape:
        return {}
    root = schema(operation.output_shape)
    definitions[operation.output_shape.name]["properties"]["ResponseMetadata"] = {}
    return {**root, "$defs": definitions}


@cache
def _session() -> Any:
    return botocore.session.get_session()
