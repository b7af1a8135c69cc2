"""The table model of a tokenizer, which is loaded when it is first needed."""

from functools import cache, cached_property
from typing import Any

from spanwise.backends.tables.model import TableModel
from spanwise.errors import ModelError
from spanwise.jieba.files import Path
from spanwise.storage.folder import BUNDLED, TABLES, find_folder, read_manifest

BUNDLED_TABLES = BUNDLED / "zh" / "tables"


class Loader:
    """Without a name it gives the bundled tables, which all tokenizers share."""

    def __init__(self, name: Path | None) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return Loader, (self._name,)

    @cached_property
    def model(self) -> TableModel:
        return _bundled() if self._name is None else _read(self._name)


@cache
def _bundled() -> TableModel:
    return _read(BUNDLED_TABLES)


def _read(name: Path) -> TableModel:
    folder = find_folder(name)
    if TABLES not in read_manifest(folder).files:
        raise ModelError(f'{name} is no table model. Distil one from it, with encoder="table".')
    return TableModel.read(folder / TABLES)
