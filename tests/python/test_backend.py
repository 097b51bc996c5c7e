import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper

import kaon.backend
import models


def test_inputs_come_as_a_list_a_mapping_or_an_array():
    x = models.rows(2)
    prepared = kaon.backend.prepare(models.dense(), rtol=1e-3)
    for inputs in ([x], {"x": x}, x):
        outputs = prepared.run(inputs)
        assert_array_equal(outputs[0], x @ models.WEIGHTS)
        assert outputs["positive"] is outputs[1]


def test_the_wrong_number_of_inputs_is_refused():
    with pytest.raises(kaon.Error, match="expected 1 inputs, got 2"):
        kaon.backend.run_model(models.dense(), [models.rows(1)] * 2)


def test_runs_a_node_with_an_omitted_input():
    node = helper.make_node("Clip", ["x", "", "high"], ["y"])
    [y] = kaon.backend.run_node(node, [np.array([-3, 3], np.float32), np.float32(1)])
    assert_array_equal(y, np.array([-3, 1], np.float32), strict=True)


def test_supports_the_cpu_alone():
    assert kaon.backend.supports_device("CPU")
    assert not kaon.backend.supports_device("CUDA:99")
