"""One Python service inside its worker: its tools, and the context that they run in."""

import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

from mockdrift._core.values.json import Json, JsonObject, canonical
from mockdrift._traffic.jsonable import to_jsonable
from mockdrift._traffic.outages import Unreachable
from mockdrift._transports.base import ToolRequest
from mockdrift._usercode.context.building import CONTEXT_ADVICE, adopt_context, build_context
from mockdrift._usercode.credentials import without_model_keys
from mockdrift._usercode.discovery import (
    describe_error,
    load_context_factory,
    load_dispatch,
    load_tools,
)
from mockdrift._usercode.interception import InterceptedCall, Interceptor
from mockdrift._usercode.loop import Loop
from mockdrift._usercode.tool import Context, MissingContext, PythonTool
from mockdrift.errors import ConfigError


class ValidationError(Exception):
    """The framework refused the arguments, and the tool never ran. Its name is an error's type."""


class ToolHost:
    def __init__(self, settings: JsonObject, loop: Loop) -> None:
        self._loop, self._scope = loop, loop.enter_context(ExitStack())
        self._entered: tuple[str, Any] | None = None
        self._may_lack_context = False
        self._built: tuple[str, dict[Any, Context]] = "", {}
        self.tools: dict[str, PythonTool] | None = None
        if "tools" in settings:
            self.tools = without_model_keys(partial(load_tools, settings["tools"], "tools"))
        else:
            self._dispatch = without_model_keys(
                partial(load_dispatch, settings["dispatch"], "dispatch")
            )
        factory = settings.get("context")
        self._factory = factory and load_context_factory(factory, "context")

    def call(self, request: ToolRequest) -> Json:
        """The tool's own return value; or its own exception, whatever a framework makes of it."""
        self._may_lack_context = False
        made, args = self._enter(request), deepcopy(request.args)
        if self.tools is None:
            return to_jsonable(self._loop.run(self._dispatch, request.target, args), request.like)
        if request.target not in self.tools:
            raise Unreachable(f"the service has no tool named '{request.target}'")
        tool = self.tools[str(request.target)]
        if unknown := tool.unknown(args):
            raise ValidationError(f"unexpected argument: {', '.join(unknown)}")
        try:
            context = (
                adopt_context(tool.context, made) if self._factory else self._build(tool, request)
            )
            return self._own_answer(tool, args, context, request.like)
        except tool.pauses as pause:
            raise Unreachable(f"it waits for a person ({type(pause).__name__})") from None
        except MissingContext as lack:
            where = f", as {request.scenario} shows" if request.scenario else ""
            cause = f"{request.tool} needs {lack}{where}"
            raise ConfigError(cause, place="context", next_step=CONTEXT_ADVICE) from None

    def inconclusive_reason(
        self, request: ToolRequest, failure: BaseException | None
    ) -> str | None:
        """Why a failure may be for want of a context, where the tool does not say it needs one."""
        if self._may_lack_context and not request.context and not self._factory:
            how = f" with {type(failure).__name__}" if failure else ""
            return f"it failed{how}, and nobody gave it a context. {CONTEXT_ADVICE}"
        return None

    def _enter(self, request: ToolRequest) -> Any:
        """The factory's value, if there is one, which lasts for one scenario."""
        if self._factory and (not self._entered or self._entered[0] != request.scenario):
            self._entered = None
            try:
                self._scope.close()
                value = self._loop.enter(self._factory, request.context or {}, self._scope)
            except Exception as error:
                raise Unreachable(f"its context failed: {describe_error(error)}") from None
            self._entered = request.scenario, value
        return self._entered and self._entered[1]

    def _build(self, tool: PythonTool, request: ToolRequest) -> Context:
        """The scenario's own context. It lasts too, since a tool may read what another has set."""
        if self._built[0] != (key := canonical([request.scenario, request.context])):
            self._built = key, {}
        built = self._built[1]
        if tool.context not in built:
            built[tool.context] = build_context(tool.context, deepcopy(request.context))
        return built[tool.context]

    def _own_answer(self, tool: PythonTool, args: JsonObject, context: Context, like: Json) -> Json:
        answers: list[Json] = []

        @contextmanager
        def hook(intercepted: InterceptedCall) -> Iterator[None]:
            self._may_lack_context = tool.takes_context
            try:
                yield
                answers.append(to_jsonable(tool.unwrap(intercepted.value), like))
            except Exception as error:
                answers.append(error)
                raise

        with Interceptor() as interceptor:
            for body in tool.bodies:
                interceptor.add(body, hook)
            try:
                refusal = self._loop.run(tool.invoke, args, context)
                if inspect.isgenerator(refusal):  # It runs only once it is read.
                    self._loop.run(list, refusal)
            except (MissingContext, ImportError):
                raise
            except Exception as error:
                refusal = error
        if not answers and isinstance(refusal, AttributeError | NotImplementedError):
            raise Unreachable(f"its framework could not call it: {describe_error(refusal)}")
        if not answers:
            raise ValidationError(f"invalid arguments: {getattr(refusal, 'content', refusal)}")
        if isinstance(answers[-1], Exception):
            raise answers[-1]
        return answers[-1]
