"""The models that tests/ort/client loads."""

import numpy as np
import onnx
from onnx import TensorProto, helper
from onnx.helper import make_node

from models import WEIGHTS, declare, loop, model_of

ML = "ai.onnx.ml"


def tagger():
    return model_of(
        [
            make_node("Mul", ["points", "mask"], ["masked"]),
            make_node("ReduceMean", ["masked"], ["pooled"], axes=[2], keepdims=0),
            make_node("MatMul", ["pooled", "w"], ["logits"]),
            make_node("Softmax", ["logits"], ["scores"]),
        ],
        [declare("points", "float32", ["jets", 3, "n"]), declare("mask", "float32", ["jets", 1, "n"])],
        [declare("scores", "float32", ["jets", 4]), declare("pooled", "float32", ["jets", 3])],
        w=WEIGHTS,
    )


def clusters():
    return model_of(
        [make_node("MatMul", ["clusters", "w"], ["labels"])],
        [declare("clusters", "float16", ["batch", 4])],
        [declare("labels", "float16", ["batch", 2])],
        w=WEIGHTS[:2].T.astype(np.float16),
    )


def tracks():
    model = model_of(
        [
            make_node("ReduceSum", ["tracks"], ["pb"], keepdims=0),
            make_node("ArgMax", ["tracks"], ["best"], axis=1, keepdims=0),
            make_node("Cast", ["best"], ["origin"], to=TensorProto.INT8),
        ],
        [declare("tracks", "float32", ["n_tracks", 3])],
        [declare("pb", "float32", []), declare("origin", "int8", ["n_tracks"])],
    )
    model.producer_name, model.domain, model.doc_string, model.model_version = "salt", "ch.cern", "about", 7
    model.graph.doc_string = "layers"
    helper.set_model_props(model, {"gnn_config": '{"outputs": ["pb"]}'})
    return model


def with_ml(model):
    model.opset_import.append(helper.make_opsetid(ML, 3))
    return model


def classifier(labels):
    """The labels are out of order, since a map is read in the order of its keys."""
    named = isinstance(labels[0], str)
    key = TensorProto.STRING if named else TensorProto.INT64
    row = helper.make_map_type_proto(key, helper.make_tensor_type_proto(TensorProto.FLOAT, []))
    linear = {"classlabels_strings" if named else "classlabels_ints": labels, "post_transform": "SOFTMAX"}
    linear |= {"coefficients": (WEIGHTS[:, :3] / 4).ravel().tolist(), "intercepts": [0.5, 0.0, 0.25]}
    zipped = {"classlabels_strings" if named else "classlabels_int64s": labels}
    nodes = [
        make_node("LinearClassifier", ["features"], ["label", "scores"], domain=ML, **linear),
        make_node("ZipMap", ["scores"], ["probabilities"], domain=ML, **zipped),
    ]
    outputs = [
        helper.make_tensor_value_info("label", key, ["rows"]),
        helper.make_value_info("probabilities", helper.make_sequence_type_proto(row)),
    ]
    return with_ml(model_of(nodes, [declare("features", "float32", ["rows", 3])], outputs))


def particles():
    codes = {"keys_strings": ["pion", "kaon"], "values_int64s": [211, 321]}
    nodes = [
        make_node("LabelEncoder", ["names"], ["codes"], domain=ML, **codes),
        make_node("Identity", ["names"], ["same"]),
    ]
    outputs = [declare("codes", "int64", ["n"]), declare("same", object, ["n"])]
    return with_ml(model_of(nodes, [declare("names", object, ["n"])], outputs))


def step():
    return model_of(
        [make_node("MatMul", ["before", "w"], ["hidden"]), make_node("MatMul", ["hidden", "v"], ["after"])],
        [declare("before", "float32", ["rows", 3])],
        [declare("after", "float32", ["rows", 3])],
        w=WEIGHTS / 8,
        v=WEIGHTS.T / 8,
    )


def write_all(folder):
    models = {make.__name__: make() for make in (tagger, clusters, tracks, particles, step, loop)}
    models["numbered_classes"] = classifier([211, 13, 321])
    models["named_classes"] = classifier(["pion", "muon", "kaon"])
    models["overridable"] = step()
    models["overridable"].graph.input.append(declare("w", "float32", [3, 4]))
    models["undefined_value"] = step()
    models["undefined_value"].graph.node[0].input[0] = "undefined"
    for name, model in models.items():
        onnx.save(model, folder / f"{name}.onnx")
    (folder / "text.onnx").write_text("This is no model.\n")
    (folder / "truncated.onnx").write_bytes(step().SerializeToString()[:100])
