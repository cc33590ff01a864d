"""The contracts folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mockdrift._core.contracts.contract import VERSION, Contract
from mockdrift._core.values.validation import schema_problem
from mockdrift._store.files import fault_in
from mockdrift._store.tool_files import ToolFiles
from mockdrift.errors import InputError


class Contracts:
    def __init__(self, folder: Path) -> None:
        self.files = ToolFiles(folder, ".schema.json", "x-version", VERSION)

    def load(self, tool: str) -> Contract | None:
        document = self.files.load(tool)
        try:
            return None if document is None else Contract.from_json(document)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self._damaged(tool, "its x-evidence is damaged") from None

    def save(self, tool: str, contract: Contract) -> bool:
        return self.files.save(tool, contract.document)

    @contextmanager
    def using(self, tool: str) -> Iterator[None]:
        """Blame a failure on a contract that is no valid schema. To ask up front would be slow."""
        try:
            yield
        except Exception:
            if problem := schema_problem(self.files.load(tool) or {}):
                raise self._damaged(tool, problem) from None
            raise

    def _damaged(self, tool: str, cause: str) -> InputError:
        advice = "Restore it from version control, or delete it and run `drift infer`."
        return fault_in(self.files.path(tool), cause, advice)
