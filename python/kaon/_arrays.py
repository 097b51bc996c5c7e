"""Conversions for the inputs that the engine cannot read in place. The native module calls these."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def dtype_named(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        importlib.import_module("ml_dtypes")  # teaches NumPy the name; other models do not wait for it
    return np.dtype(object if name == "string" else name)


def convert(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """`value` as a dense, aligned array of `dtype`. Floats may be rounded; any other change is refused."""
    if dtype.hasobject:
        return _encoded(value)
    array = _as_array(value)
    if array.dtype.newbyteorder("=") == dtype:
        converted = array.astype(dtype, order="C", copy=False)
        return converted if converted.flags.aligned else converted.copy()
    if not np.can_cast(array.dtype, np.longdouble):
        given = f"{array.dtype} values" if isinstance(value, np.ndarray) else type(value).__name__
        raise TypeError(f"expected an array of real numbers, got {given}")

    with np.errstate(all="ignore"):
        converted = array.astype(dtype, order="C")
        changed = _changed(array, converted)
    if changed.any():
        raise ValueError(f"the {array.dtype.name} value {array[changed][0]} would change in the conversion")
    return converted


def _encoded(value: Any) -> NDArray[np.object_]:
    """Strings as bytes objects in UTF-8."""
    array = np.array(value, object, order="C")
    elements = array.reshape(-1)
    for index, element in enumerate(elements):
        if not isinstance(element, str | bytes):
            raise TypeError(f"expected an array of str, got the element {element!r}")
        elements[index] = element.encode() if isinstance(element, str) else element
    return array


def _as_array(value: Any) -> NDArray[Any]:
    if hasattr(value, "detach"):  # a PyTorch tensor: NumPy takes neither its gradient nor its bfloat16
        value = value.detach().cpu()
        if str(value.dtype) == "torch.bfloat16":
            value = value.float()
    if np.ma.is_masked(value):
        raise ValueError("the array has masked entries; choose their value with filled()")
    return np.asarray(value)


def _is_integral(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biu"


def _changed(original: NDArray[Any], converted: NDArray[Any]) -> NDArray[np.bool_]:
    if _is_integral(original) or _is_integral(converted):
        # Comparing in a common type sees wrapping and clamping. The way back sees the rounding of
        # a 64-bit integer, which that common type may share.
        return np.asarray((converted != original) | (converted.astype(original.dtype) != original))
    overflowed = np.isinf(converted)
    return np.asarray(overflowed & np.isfinite(original) if overflowed.any() else overflowed)
