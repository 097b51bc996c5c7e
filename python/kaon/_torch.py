"""From a PyTorch module to a session. PyTorch is imported only here, and only when asked for."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kaon._agreement import output_error
from kaon._arrays import convert
from kaon._error import Error
from kaon._kaon import ErrorCode
from kaon._session import InferenceSession


def from_torch(
    module: Any,
    example_inputs: Any,
    dynamic_shapes: Any = None,
    *,
    tolerance: float | None = None,
    **session_options: Any,
) -> InferenceSession:
    """Exports `module` in evaluation mode, loads it, and checks its outputs against PyTorch's.

    The session's inputs are named after the parameters of `forward`.

    Args:
        module: A `torch.nn.Module`.
        example_inputs: The arguments of `forward`: a tensor, a tuple, or a dict of keyword arguments.
        dynamic_shapes: The axes whose size varies, as in `torch.export.export`: `{"x": {0: "jets"}}`.
        tolerance: The largest `rms(ours - theirs) / max(rms(theirs), 0.01)` of an output. The default is
            1e-4, or 1e-2 with 16-bit floats. Integers must be equal.
        **session_options: The keyword options of `InferenceSession`.

    Raises:
        Error: If Kaon cannot run the exported model, or if an output disagrees.
    """
    import torch

    args, kwargs = _arguments(module, example_inputs)
    with _evaluating(module), torch.no_grad():
        expected = _tensors_in(module(*args, **kwargs))
        program = torch.onnx.export(
            module, args, kwargs=kwargs, dynamic_shapes=dynamic_shapes, dynamo=True, verbose=False
        )
    session = InferenceSession(program.model_proto, **session_options)

    names = [declared.name for declared in session.get_inputs()]
    actual = session.run(None, dict(zip(names, _tensors_in((args, kwargs)), strict=True)))
    if tolerance is None:
        floats = [tensor for tensor in (*module.parameters(), *expected) if tensor.is_floating_point()]
        tolerance = 1e-2 if any(tensor.element_size() < 4 for tensor in floats) else 1e-4
    for output, ours, theirs in zip(session.get_outputs(), actual, expected, strict=True):
        error = output_error(ours, convert(theirs, ours.dtype))
        if error > tolerance:
            raise Error(
                f"output '{output.name}' disagrees with PyTorch: the error is {error:.2g} for a tolerance of "
                f"{tolerance:g}, and the shape is {ours.shape} for {tuple(theirs.shape)}",
                ErrorCode.INVALID_MODEL,
            )
    return session


def _arguments(module: Any, example: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(example, Mapping):
        order = list(inspect.signature(module.forward).parameters)
        return (), {name: example[name] for name in order if name in example} | dict(example)
    return tuple(example) if isinstance(example, tuple | list) else (example,), {}


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


def _tensors_in(nested: Any) -> list[Any]:
    """In the order in which the exporter flattens them."""
    import torch
    from torch.utils._pytree import tree_leaves

    return [leaf for leaf in tree_leaves(nested) if isinstance(leaf, torch.Tensor)]
