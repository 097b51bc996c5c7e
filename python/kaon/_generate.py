"""C++ from a model."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from kaon import _kaon
from kaon._source import Model, source_of


def generate(
    model: Model,
    folder: str | os.PathLike[str],
    *,
    name: str = "",
    embed_weights: bool | None = None,
    profile: bool = False,
    examples: Iterable[Mapping[str, ArrayLike]] = (),
    external_data_folder: str | os.PathLike[str] = "",
) -> list[Path]:
    """Writes a header, a source, the weights and a CMakeLists.txt, and returns their paths.

    The name defaults to the model file's. Weights of up to 8 MB are embedded, unless told otherwise. If the
    model's structure depends on its inputs, the code has the variants that the feeds in `examples` need.
    """
    names = _kaon.generate(
        source_of(model), folder, name, embed_weights, profile, list(examples), external_data_folder
    )
    return [Path(folder, file) for file in names]
