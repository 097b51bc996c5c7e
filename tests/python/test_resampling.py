"""Resize and the operators that sample images."""

import itertools

import numpy as np
import pytest

import kaon
from operator_cases import Case, Fixed, each, fixed, floats, ints, onnx_runtime, reference

IMAGE = floats(2, 3, 7, 10)
MAPPINGS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
BOXES = np.array([[0, 0, 9, 6], [1.3, 2.2, 4.1, 2.9], [-4, -3, 30, 5], [5, 5, 5, 5]], np.float32)


def scales(*values):
    return np.array([1, 1, *values], np.float32)


def resize(x, given_scales=None, sizes=None, mapping="half_pixel", **attributes):
    return Case(
        "Resize", 19, x, None, given_scales, sizes, coordinate_transformation_mode=mapping, **attributes
    )


@each(
    [
        *(
            resize(IMAGE, *target, mapping=mapping, mode=mode)
            for mapping, mode, target in itertools.product(
                MAPPINGS,
                ["nearest", "linear", "cubic"],
                [[Fixed(scales(2, 0.7))], [scales(1.3, 3)], [None, fixed(2, 3, 1, 13)]],
            )
        ),
        *(
            resize(IMAGE, None, ints(2, 3, 11, 4), nearest_mode=how)
            for how in ["floor", "ceil", "round_prefer_ceil"]
        ),
        resize(IMAGE, Fixed(scales(0.3, 1.5)), mode="linear", antialias=1, oracle=reference),
        resize(IMAGE, Fixed(scales(2, 2)), mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5),
        resize(
            IMAGE, None, fixed(5, 5), axes=[3, 2], keep_aspect_ratio_policy="not_smaller", oracle=reference
        ),
        resize((IMAGE * 40).astype(np.int8), Fixed(scales(2, 2))),
        resize(floats(1, 2, 3, 4, 5), Fixed(scales(2, 2, 2)), mode="linear"),
        resize(
            floats(0, 3, 4, 4), Fixed(scales(2, 2)), mode="linear", oracle=lambda *_: [floats(0, 3, 8, 8)]
        ),
        Case("Resize", 10, IMAGE, Fixed(scales(0.6, 1.7))),
        Case("Resize", 11, IMAGE, Fixed(floats(0)), Fixed(floats(0)), fixed(2, 3, 4, 4), mode="linear"),
        Case("Upsample", 9, IMAGE, scales(2, 1.5), mode="linear"),
        Case("Upsample", 7, IMAGE, scales=[1.0, 1.0, 2.0, 3.0]),
        *(
            Case(
                "GridSample",
                20,
                IMAGE,
                floats(2, 4, 5, 2),
                mode=mode,
                padding_mode=padding,
                align_corners=align,
            )
            for mode, padding, align in itertools.product(
                ["linear", "nearest", "cubic"], ["zeros", "border", "reflection"], [0, 1]
            )
        ),
        Case("GridSample", 20, floats(2, 2, 3, 4, 5), floats(2, 2, 3, 2, 3)),
        *(
            Case(
                "RoiAlign",
                opset,
                floats(2, 19, 7, 10),
                BOXES,
                ints(1, 0, 1, 0),
                mode=mode,
                sampling_ratio=samples,
                output_height=2,
                output_width=3,
                oracle=oracle,
            )
            for (opset, oracle), mode, samples in itertools.product(
                [(10, onnx_runtime), (16, reference)], ["avg", "max"], [0, 2]
            )
        ),
        Case("MaxRoiPool", 17, IMAGE, np.insert(BOXES, 0, [1, 0, 1, 0], axis=1), pooled_shape=[2, 3]),
        Case(
            "DeformConv",
            19,
            floats(2, 4, 5, 4),
            floats(6, 2, 2, 2),
            floats(2, 16, 3, 3),
            floats(6),
            floats(2, 8, 3, 3),
            group=2,
            offset_group=2,
            strides=[2, 1],
            pads=[1, 0, 0, 0],
            oracle=reference,
        ),
    ]
)
def test_agrees(case):
    case.check()


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_boxes_off_the_image_pool_to_zero(value):
    boxes = np.array([[value] * 4, [-value, -value, value, value]], np.float32)
    (result,) = Case("RoiAlign", 16, IMAGE, boxes, ints(0, 1), output_height=2).run()
    np.testing.assert_allclose(result, np.zeros((2, 3, 2, 1)), atol=1e-6)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("RoiAlign", 16, IMAGE, BOXES, ints(0, 0, 2, 0)), "index"),
        (resize(IMAGE, Fixed(scales(-1, 1))), "scale"),
        (resize(IMAGE, Fixed(scales(2))), "scales"),
        (Case("GridSample", 20, IMAGE, floats(2, 4, 5, 3)), "grid"),
    ],
    ids=str,
)
def test_misfit_is_named(case, message):
    with pytest.raises(kaon.Error, match=message):
        case.run()
