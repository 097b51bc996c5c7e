"""Where a model comes from."""

import os
from pathlib import Path
from typing import NamedTuple, Protocol

from kaon._error import Error
from kaon._kaon import ErrorCode


class _ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Model = str | os.PathLike[str] | bytes | bytearray | memoryview | _ModelProto


def source_of(model: Model) -> Path | bytes:
    if isinstance(model, Path):
        return model
    if isinstance(model, str | os.PathLike):
        return Path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if hasattr(model, "SerializeToString"):
        return model.SerializeToString()
    raise Error(f"a model must be a path, bytes or an onnx.ModelProto, not {type(model).__name__}")


class LoadedFile(NamedTuple):
    """A model file as it was when a session loaded it."""

    path: Path
    size: int
    modified_ns: int

    @classmethod
    def at(cls, path: Path) -> "LoadedFile":
        status = path.stat()
        return cls(path.absolute(), status.st_size, status.st_mtime_ns)

    def read(self) -> bytes:
        if not self.path.is_file() or LoadedFile.at(self.path) != self:
            raise Error(f"cannot pickle the session: {self.path} changed after it was loaded", ErrorCode.IO)
        return self.path.read_bytes()
