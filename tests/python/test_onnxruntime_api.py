"""A script written for onnxruntime runs, and sees the same, with only its import changed."""

import logging

import onnxruntime
import pytest
from onnx import helper

import kaon
import models

METADATA = ["producer_name", "graph_name", "domain", "description", "graph_description", "version"]


def script(ort, model):
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    assert "CPUExecutionProvider" in ort.get_available_providers()
    session = ort.InferenceSession(model, options, providers=[("CPUExecutionProvider", {})])
    metadata = session.get_modelmeta()
    results = session.run(["positive"], {session.get_inputs()[0].name: models.rows(2)}, ort.RunOptions())
    return {
        "providers": session.get_providers(),
        "entry": session.get_session_options().get_session_config_entry("session.intra_op.allow_spinning"),
        "values": describe(session),
        "metadata": [getattr(metadata, field) for field in METADATA],
        "custom": metadata.custom_metadata_map,
        "results": [(result.dtype, result.tolist()) for result in results],
    }


def describe(session):
    return [(value.name, value.type, value.shape) for value in session.get_inputs() + session.get_outputs()]


def test_a_script_sees_the_same():
    model = models.dense()
    model.producer_name, model.domain, model.model_version = "trainer", "ch.cern", 7
    model.doc_string, model.graph.doc_string = "tags τ leptons", "one layer"
    helper.set_model_props(model, {"working_point": "0.8"})
    assert script(kaon, model.SerializeToString()) == script(onnxruntime, model.SerializeToString())


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float16", "float32", "float64"])
def test_types_and_axes_are_spelled_the_same(dtype):
    model = models.identity(dtype, [2, "jets", None]).SerializeToString()
    assert describe(kaon.InferenceSession(model)) == describe(onnxruntime.InferenceSession(model))


@pytest.mark.parametrize("name", ["GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"])
def test_enumerations_have_the_same_members(name):
    theirs = {key: member.value for key, member in getattr(onnxruntime, name).__members__.items()}
    assert {member.name: member.value for member in getattr(kaon, name)} == theirs


def test_takes_onnxruntimes_own_options():
    options = onnxruntime.SessionOptions()
    assert kaon.InferenceSession(models.dense(), options).get_session_options() is options


def test_requests_that_are_not_met_are_logged(caplog):
    options = kaon.SessionOptions(optimized_model_filepath="optimised.onnx")
    session = kaon.InferenceSession(
        models.dense(), options, ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert "CUDAExecutionProvider is not available" in caplog.text
    assert "optimized_model_filepath is not supported" in caplog.text


def test_the_librarys_messages_go_to_logging_at_the_chosen_severity(caplog, capfd):
    with caplog.at_level(logging.DEBUG, "kaon"):
        kaon.set_default_logger_severity(3)
        kaon.InferenceSession(models.dense())
        assert not caplog.records
        kaon.set_default_logger_severity(0)
        kaon.InferenceSession(models.dense())
    assert {record.name for record in caplog.records} == {"kaon"}
    assert capfd.readouterr() == ("", "")
