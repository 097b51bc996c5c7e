import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import onnx
import pytest
from onnx import helper

import cli_support as cli
import kaon
from diagnostics_support import HOSTILE, LOOP, hostile_layers, layers, names_by_step, weights
from flow_support import fails, parse

UNKNOWN = parse("""g (float[n] x, bool c) => (float[n] y) {
    p = Mystery(x) q = acme.Puzzle(p)
    y = If(c) <then_branch = t () => (float[n] a) { a = Riddle(q) },
               else_branch = e () => (float[n] b) { b = Abs(q) }> }""")


def test_what_a_model_holds():
    model = layers()
    helper.set_model_props(model, {"author": "someone"})
    found = kaon.inspect(model)
    assert (found.opsets, found.metadata.custom_metadata_map) == ({"ai.onnx": 17}, {"author": "someone"})
    assert [(x.name, x.type, x.shape) for x in found.inputs] == [("x", "float32", ["rows", 8])]
    assert found.operators == {"MatMul": 2, "Add": 2, "Relu": 1, "Tanh": 1, "Mul": 1, "ReduceSum": 1}
    assert names_by_step(found.steps)[0] == ("Dense", ["first", "bias", "relu"])
    assert found.weight_bytes == 4 * (8 * 32 + 32 + 32 * 16 + 1)  # and one zero, as the second bias
    assert (found.unsupported, found.costs) == ([], None)


def test_an_outputs_shape_is_a_formula_of_the_inputs_axes():
    model = parse("g (float[s, 3] x, float[m, 3] z) => (float[wrong, 3] y) { y = Concat<axis = 0>(x, x, z) }")
    (output,) = kaon.inspect(model).outputs
    assert (sorted(output.shape[0].split(" + ")), output.shape[1]) == (["2*s", "m"], 3)


def test_costs_are_those_that_a_run_has():
    session = kaon.InferenceSession(layers(), profile=True)
    session.run(None, {"x": weights(500, 8)})
    profile = session.profile()
    costs = kaon.inspect(layers(), {"rows": 500}).costs
    assert costs == kaon.inspect(layers(), shapes={"x": (500, 8)}).costs
    assert (costs.input_shapes, costs.is_complete) == ([[500, 8]], True)
    assert (
        costs.flops == sum(step.flops for step in profile.steps) == 500 * (2 * 8 * 32 + 2 * 32 * 16 + 4 * 16)
    )
    assert costs.scratch_bytes == profile.memory.arena_bytes + profile.memory.tile_bytes


def test_costs_that_depend_on_data_are_lower_bounds():
    nonzero = parse("g (float[n] x) => (int64[1, k] y) { y = NonZero(x) }")
    for model in (nonzero, LOOP):
        found = kaon.inspect(model, {"n": 10})
        assert not found.costs.is_complete and found.steps[-1].work is None
        assert "at least" in str(found)


@pytest.mark.parametrize(
    ("sizes", "shapes", "words"),
    [
        ({"columns": 1}, None, "no input has an axis 'columns'"),
        (None, {"z": [1]}, "no input 'z'"),
        (None, {"x": [1, 9]}, r"has shape \[1, 9\]"),
        ({"rows": -1}, None, "negative"),
    ],
)
def test_wrong_sizes(sizes, shapes, words):
    with fails("INVALID_ARGUMENT", words):
        kaon.inspect(layers(), sizes, shapes)


def test_everything_unsupported_is_listed_beside_the_rest(tmp_path):
    onnx.save(UNKNOWN, tmp_path / "m.onnx")
    report = json.loads(cli.kaon("inspect", tmp_path / "m.onnx", "--json", status=cli.UNSUPPORTED).stdout)
    assert report["unsupported"] == ["operator Mystery", "operator Riddle", "operator acme.Puzzle"]
    assert [x["name"] for x in report["inputs"]] == ["x", "c"] and report["operators"]["Abs"] == 1
    assert "'a' = Riddle('q')" in kaon.draw_graph(UNKNOWN, "onnx")
    reasons = kaon.inspect(parse("g (complex64[n] x) => (complex64[n] y) { y = Identity(x) }")).unsupported
    assert [reason.partition(":")[0] for reason in reasons] == ["input 'x'", "output 'y'"]


def test_refusals_are_listed_past_the_first_and_inside_bodies():
    model = parse("""g (float[n, 1, 4] x, complex64[n] z, int64 count) => (string[] y, string[] w) {
        [a] w = Cast<to = 17>(x)
        p = Mystery(x)
        q = Loop(count, "", x) <body = b (int64 i, bool go, float[n, 1, 4] v) => (bool more, float[] u) {
            more = Identity(go) [b] s = Cast<to = 14>(v) [c] t = Cast<to = 15>(v) u = Abs(v) }>
        [d] y = Cast<to = 17>(p) }""")
    operator, port, *nodes = kaon.inspect(model).unsupported
    assert (operator, port) == ("operator Mystery", "input 'z': the element type complex64 is not supported")
    assert [re.findall(r"Cast node '(.)'", reason) for reason in nodes] == [["a"], ["b"], ["c"], ["d"]]
    assert ["guessed" in reason for reason in nodes] == [False, False, False, True]


def test_a_refused_branch_is_listed_beside_the_plan():
    model = parse("""g (float[n] x, bool c) => (float[n] y) {
        y = If(c) <then_branch = t () => (float[n] a) { z = Cast<to = 14>(x) a = Cast<to = 1>(z) },
                   else_branch = e () => (float[n] b) { b = Abs(x) }> }""")
    found = kaon.inspect(model)
    (reason,) = found.unsupported
    assert "then_branch" in reason and "complex64" in reason
    assert [step.operation for step in found.steps].count("If") == 1


def test_a_model_whose_structure_depends_on_its_inputs_shows_one_variant():
    model = parse("g (float[] x, int64[k] axes) => (float[] y) { s = ReduceSum(x, axes) y = Squeeze(s) }")
    found = kaon.inspect(model, shapes={"x": (5, 1, 7)})
    assert found.structure_depends_on_inputs
    assert (
        found.assumptions[0] == "the number of axes of 'x' is [3]"
        and "input 'axes' is [0]" in found.assumptions
    )
    assert (len(found.outputs[0].shape), found.costs.input_shapes) == (1, [[5, 1, 7], [1]])
    assert found.steps[0].operation == "Reduce" and "this plan is for" in str(found)
    assert "Reduce" in kaon.draw_graph(model, "plan")


def test_made_up_inputs_may_fit_no_variant_and_start_no_loop():
    model = parse("""g (float[2] x, int64[1] first) => (float[] y) {
        axes = Loop("", "", first) <body = b (int64 i, bool go, int64[1] v) => (bool more, int64[1] u) {
            more = Identity(go) u = Neg(v) }>
        y = Unsqueeze(x, axes) }""")
    found = kaon.inspect(model)
    assert (found.steps, found.unsupported) == ([], []) and "do not fit it" in str(found)


def test_each_stage_shows_its_own_graph():
    graphs = {stage: kaon.draw_graph(layers(), stage) for stage in kaon.graph_stages()}
    assert graphs["imported"].count("= MatMul") == 2 and "= Dense" not in graphs["simplify"]
    assert "= Apply Max" in graphs["fold_affine"] and "= Apply Max" not in graphs["attach_epilogues"]
    assert "# MatMul 'first', Add 'bias'\n" in graphs["fold_affine"]
    assert "Tanh 'tanh', Mul 'square'" in graphs["plan"]
    with fails("INVALID_ARGUMENT", "unknown stage 'late'.*'fuse_maps'"):
        kaon.draw_graph(layers(), "late")


def test_a_transpose_that_sinks_gathers_no_nodes():
    model = parse("""g (float[a, b] x) => (float[a, b] y, float[b, a] z) {
        t = Transpose(x) [e] p = Exp(t) [s] q = Softmax<axis = 0>(p)
        [n] r = Neg(q) y = Transpose(r) z = Identity(t) }""")
    computing = [step for step in names_by_step(kaon.inspect(model).steps) if step[0] != "Copy"]
    assert computing == [("Map", ["e"]), ("Softmax", ["s"]), ("Map", ["n"])]


def test_the_command_reports_and_keeps_names_as_text(tmp_path):
    path = tmp_path / "m.onnx"
    onnx.save(hostile_layers(), path)
    report = json.loads(cli.kaon("inspect", path, "--json", "--size", f"{HOSTILE}=7").stdout)
    assert report["metadata"]["custom"] == {HOSTILE: HOSTILE} and report["outputs"][0]["shape"] == [
        HOSTILE,
        16,
    ]
    assert report["costs"]["input_shapes"] == [[7, 8]]
    for arguments in ([], *(["--graph", stage] for stage in ("onnx", "imported", "plan"))):
        printed = cli.kaon("inspect", path, *arguments).stdout
        assert "*/\\x0a]; é" in printed and "\n];" not in printed
    assert "expected NAME=VALUE" in cli.kaon("inspect", path, "--size", "7", status=cli.USAGE).stderr


@pytest.mark.skipif(shutil.which("dot") is None, reason="needs Graphviz")
@pytest.mark.parametrize("stage", ["onnx", "imported", "rewritten", "plan"])
def test_graphviz_draws_each_stage_with_names_as_text(stage):
    def drawn(model):
        source = kaon.draw_graph(model, stage, graphviz=True).encode()
        done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
        assert done.stderr == b""
        image = ElementTree.fromstring(done.stdout)
        return [text.text for text in image.findall(".//{*}text")], image.findall(".//{*}g[@class='edge']")

    name = '"];\n} \\N &amp; <b>\\'
    texts, edges = drawn(layers([name + str(i) for i in range(6)]))
    assert any(name.replace("\n", "\\x0a") + "2" in text for text in texts)
    assert len(edges) == (7 if stage in ("rewritten", "plan") else 10)
    assert any("root" in text for text in drawn(LOOP)[0])


def test_axes_of_one_name_are_spelled_as_one():
    model = parse("g (float[n] x, float[n] z) => (float[m] y) { y = Add(x, z) }")
    assert kaon.inspect(model).outputs[0].shape == ["n"]


def test_a_gather_that_is_reshaped_keeps_its_name():
    model = parse("""g (float[n, 4] x, int64[6] i) => (float[2, 3, 4] y) <int64[3] shape = {2, 3, 4}> {
        [pick] p = Gather(x, i) [group] y = Reshape(p, shape) }""")
    assert names_by_step(kaon.inspect(model).steps) == [("Gather", ["pick"])]
