import enum
import os
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

__version__: str

class ErrorCode(enum.Enum):
    IO = 0
    INVALID_MODEL = 1
    UNSUPPORTED = 2
    INVALID_ARGUMENT = 3
    OUT_OF_MEMORY = 4
    DEVICE = 6

class Session:
    def __init__(
        self,
        model: bytes | os.PathLike[str],
        device: str,
        threads: int,
        precision: str,
        isa: str,
        rewrite: bool,
        external_data_folder: str | os.PathLike[str],
        cpu_fallback: bool,
    ) -> None: ...
    def run(
        self,
        output_names: Iterable[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: object = None,
    ) -> list[Any]: ...
    def _run_feeds(
        self, output_names: Iterable[str] | None, feeds: Iterable[Mapping[str, ArrayLike]]
    ) -> list[list[Any]]: ...
    def _run_columns(
        self, output_names: Iterable[str] | None, values: Mapping[str, ArrayLike], shapes: Iterable[ArrayLike]
    ) -> list[tuple[int, Any, Any]]: ...
    @property
    def isa(self) -> str: ...
    def _inputs(self) -> list[tuple[str, str, list[int | str | None], str]]: ...
    def _outputs(self) -> list[tuple[str, str, list[int | str | None], str]]: ...
    def _metadata(self) -> dict[str, Any]: ...

class Lane:
    def __init__(self, session: Session, device: int, stream: int, /) -> None: ...
    def needs(self, feed: dict[str, object], /) -> tuple[int, list[tuple[int, ...]]]: ...
    def enqueue(
        self, feed: dict[str, object], outputs: list[object], scratch: object
    ) -> list[tuple[int, ...]]: ...
    def wait(self) -> None: ...

def _devices() -> list[tuple[str, str, bool, bool, int]]: ...
def _placement(session: Session, /) -> tuple[Any, ...]: ...
