"""GraphQL: what a document does, and what the errors in an answer stand for."""

from contextlib import suppress

from mockdrift._core.calls.call import Effect, Failure
from mockdrift._core.values.json import Json
from mockdrift._core.values.regex import regex

_DOCUMENT = regex(r"\s*(?:#|\{|(?:query|mutation|fragment)\b)")
_OUTAGE_CODE = regex(
    r"(?i)unauth|forbidden|access.?denied|internal|rate.?limit|throttl|too.?many|unavailable|time.?out"
)
_MASKED = regex(r"(?i)\W*(?:an? )?(?:unexpected error|internal error|something went wrong)")


def is_document(text: str) -> bool:
    return bool(_DOCUMENT.match(text))


def effect_of_document(text: str) -> Effect:
    """`read` if all its operations are queries; raise ValueError if it is not GraphQL."""
    import graphql

    try:
        definitions = graphql.parse(text).definitions
    except graphql.GraphQLError as error:
        raise ValueError(f"not valid GraphQL: {error.message}") from None
    operations = [d for d in definitions if isinstance(d, graphql.OperationDefinitionNode)]
    return "read" if all(o.operation.value == "query" for o in operations) else "write"


def is_same_document(one: str, other: str) -> bool:
    """Whether they differ in no more than layout and comments."""
    import graphql

    with suppress(graphql.GraphQLError, RecursionError):
        return len({graphql.print_ast(graphql.parse(text)) for text in (one, other)}) == 1
    return False


def failure_in(body: Json) -> Failure | None:
    """The first of an answer's `errors`."""
    errors = body.get("errors") if isinstance(body, dict) else None
    if not errors or not isinstance(errors, list):
        return None
    first = errors[0] if isinstance(errors[0], dict) else {"message": errors[0]}
    extensions = first["extensions"] if isinstance(first.get("extensions"), dict) else {}
    code = extensions.get("code") or first.get("type") or first.get("errorType") or "error"
    return Failure(f"graphql_{code}", str(first.get("message", ""))[:500], body)


def answer_with(failure: Failure, document: str) -> Json:
    """The answer that a failure was read from."""
    if failure_in(failure.body):
        return failure.body
    if (code := failure.type.removeprefix("graphql_")) != "null":
        return {"errors": [{"message": failure.message, "extensions": {"code": code}}]}
    import graphql

    definitions = graphql.parse(document).definitions
    operation = next(d for d in definitions if isinstance(d, graphql.OperationDefinitionNode))
    fields = (f for f in operation.selection_set.selections if isinstance(f, graphql.FieldNode))
    return {"data": {(field.alias or field.name).value: None for field in fields}}


def whole_answer(result: Json) -> Json:
    """A recording may hold only the answer's `data`."""
    is_whole = isinstance(result, dict) and result.keys() & {"data", "errors"}
    return result if is_whole else {"data": result}


def is_outage(failure: Failure) -> bool:
    return bool(_OUTAGE_CODE.search(failure.type) or _MASKED.match(failure.message))


def finds_nothing(answer: Json) -> bool:
    """Whether all that was asked for is null, which is how GraphQL says "not found"."""
    data = answer.get("data", answer) if isinstance(answer, dict) else None
    return isinstance(data, dict) and bool(data) and all(value is None for value in data.values())
