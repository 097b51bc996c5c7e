"""Weights of a few bits, with a scale for each block."""

import ml_dtypes
import numpy as np
import pytest

from flow_support import fails
from operator_cases import MICROSOFT, Case, Fixed, assert_agree, below, each, floats, reference

BLOCKS = {"q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36, "iq4_nl": 18, "mxfp4": 17}
BLOCKS |= {"q2_k": 84, "q3_k": 110, "q4_k": 144, "q5_k": 176, "q6_k": 210}


def narrow(dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return Fixed((below(limits.max - limits.min + 1, *shape) + limits.min).astype(dtype))


def as_bytes(*shape):
    return Fixed(below(256, *shape, dtype=np.uint8))


def gather(data, *zeros, **attributes):
    inputs = data, below(5, 2, 3) - 1, Fixed(floats(5, 3)), *zeros
    return Case("GatherBlockQuantized", 1, *inputs, domain=MICROSOFT, block_size=16, **attributes)


@each(
    [
        *(
            Case("DequantizeLinear", 25, narrow(dtype, 3, 7), floats(3, 2), narrow(dtype, 3, 2), block_size=4)
            for dtype in (ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2)
        ),
        gather(narrow(ml_dtypes.int4, 5, 41)),
        gather(narrow(ml_dtypes.uint4, 5, 48), narrow(ml_dtypes.uint4, 5, 3)),
        gather(as_bytes(5, 24)),
        gather(as_bytes(5, 24), as_bytes(5, 2)),
        gather(as_bytes(5, 48), as_bytes(5, 3), bits=8),
    ]
)
def test_agreement(case):
    case.check()


def test_narrow_integers_are_refused_elsewhere():
    with fails("UNSUPPORTED", "int4 is not supported"):
        Case("QuantizeLinear", 21, floats(3), np.float32(1), narrow(ml_dtypes.int4, 1)).run()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", BLOCKS)
def test_packed_blocks_have_the_bits_of_the_reference(name):
    shape = [20, 256 if name.endswith("_k") else 32]
    case = Case("DequantizePacked", 29, as_bytes(20 * BLOCKS[name]).array, format=f"gguf:{name}", shape=shape)
    assert_agree(case.run(), reference(case.model(), case.feed), rtol=0, atol=2e-38)
