"""An infinity or a NaN reaches only the results that depend on it."""

import numpy as np
import pytest

from operator_cases import Case, Fixed, assert_agree, each, floats, ints, reference


def spoilt(value, *shape):
    x = floats(*shape)
    x.flat[[0, x.size // 2 + 1]] = value
    return x


def transposed(x, taps, group=1, **window):
    weights = floats(x.shape[1], 2, *taps)
    return Case("ConvTranspose", 17, x, Fixed(weights), Fixed(floats(2 * group)), group=group, **window)


def cases(value):
    image = spoilt(value, 1, 2, 5, 6)
    return [
        transposed(image, (3, 3), strides=[2, 2]),
        transposed(image, (3, 4), group=2, strides=[2, 3], pads=[1, 2, 0, 1], output_padding=[1, 0]),
        transposed(image, (1, 2), strides=[2, 3]),
        transposed(image, (3, 2), group=2, strides=[2, 2], dilations=[3, 2], pads=[1, 0, 2, 1]),
        transposed(spoilt(value, 2, 2, 3, 3, 3), (3, 2, 3), strides=[2, 1, 2], dilations=[1, 2, 1]),
        Case("Col2Im", 18, spoilt(value, 1, 4, 6), ints(3, 4), ints(2, 2)),
        Case("AveragePool", 19, image, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1),
        Case("Trilu", 14, image, upper=0),
        Case("Pad", 18, image, ints(0, 0, 1, 2, 0, 0, 2, 1), mode="reflect"),
        Case("OneHot", 11, ints(2, 0), np.array(3), np.float32([1, value])),
        Case("GridSample", 20, image, floats(1, 4, 4, 2)),
        Case("ArgMin", 13, image, axis=3, oracle=reference),
    ]


@each([case for value in (np.inf, -np.inf, np.nan) for case in cases(value)])
def test_agreement(case):
    case.check()


@pytest.mark.parametrize("value", [np.inf, np.nan])
@pytest.mark.parametrize(
    "how", [{"mode": "linear"}, {"mode": "cubic"}, {"mode": "linear", "antialias": 1}], ids=str
)
def test_resize_gives_an_element_that_it_hits_exactly(value, how):
    x = spoilt(value, 2, 2, 5, 6)
    case = Case(
        "Resize", 18, x, None, np.float32([1, 1, 2, 2]), coordinate_transformation_mode="asymmetric", **how
    )
    assert_agree([case.run()[0][:, :, ::2, ::2]], [x])
