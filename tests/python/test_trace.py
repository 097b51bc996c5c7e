import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import cli_support as cli
import kaon
from diagnostics_support import LOOP, hostile_layers, layers, save_case, weights
from flow_support import fails, parse

X = weights(5, 8)
BREAKS = parse("""g (float[n] x) => (float[n] y) {
    [negate] a = Neg(x) [log] b = Log(a) [subtract] c = Sub(b, b) [exp] y = Exp(c) }""")
# Scaling the weights rounds otherwise than scaling the product. Dropping the "+ 0" changes nothing.
FOLDS = parse("""g (float[n, 2] x) => (float[n, 2] y)
    <float zero = {0}, float k = {0.3}, float[2, 2] w = {0.1, 0.7, 0.9, 0.3}> {
    [shift] a = Add(x, zero) [product] b = MatMul(a, w) [scale] c = Mul(b, k) [relu] y = Relu(c) }""")


@pytest.mark.parametrize("rewrite", [True, False])
def test_every_node_has_the_value_that_onnx_defines(rewrite):
    expected = ReferenceEvaluator(layers()).run(None, {"x": X}, intermediate=True)
    found = kaon.trace(layers(), {"x": X}, rewrite=rewrite)
    assert [value.node.name for value in found.values] == [node.name for node in layers().graph.node]
    for value in found.values:
        np.testing.assert_allclose(value.array, expected[value.name], atol=1e-5)
    assert found.first_nan is found.first_infinity is None


def test_sizes_constants_strings_and_unused_outputs_are_traced():
    model = parse("""g (float[n, 8] x, string[2] words) => (float[m] y) {
        s = Shape(x) flat = Constant<value = int64[1] {-1}>() y = Reshape(x, flat)
        left, right = Split<axis = 1, num_outputs = 2>(x) same = Identity(words) }""")
    values = {v.name: v.array for v in kaon.trace(model, {"x": X, "words": ["a", "b"]}).values}
    assert [values[name].tolist() for name in ("s", "flat", "same")] == [[5, 8], [-1], ["a", "b"]]
    assert np.array_equal(values["right"], X[:, 4:])


def test_the_first_nan_and_the_first_infinity_are_told_apart():
    found = kaon.trace(BREAKS, {"x": np.float32([-1, 0])}, keep=lambda value: value.name == "a")
    assert (found.first_infinity.node.name, found.first_nan.node.name) == ("log", "subtract")
    assert [value.name for value in found.values] == ["a"]


def test_a_loop_is_traced_in_every_iteration(tmp_path):
    feed = {"x": np.float32([1]), "count": np.array(5)}
    logs = [value.array[0] for value in kaon.trace(LOOP, feed).values if value.name == "next"]
    np.testing.assert_allclose(logs, [0.6931, 0.3266, -0.4258, np.nan, np.nan], atol=1e-4)
    onnx.save(LOOP, tmp_path / "m.onnx")
    np.savez(tmp_path / "x.npz", **feed)
    printed = cli.kaon("trace", tmp_path / "m.onnx", tmp_path / "x.npz").stdout
    assert "first NaN: Log node 'root', output 'next', after 3 iterations (1 of 1 element)" in printed
    assert [line[0] for line in printed.splitlines() if " next " in line] == [" ", "!"]


def test_a_variant_is_traced_once():
    model = parse("g (float[a, b] x, int64[1] k) => (float[] y) { axes = Neg(k) y = ReduceSum(x, axes) }")
    assert [value.name for value in kaon.trace(model, {"x": X, "k": [1]}).values] == ["axes", "y"]


def test_an_exception_in_the_callback_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        kaon.trace(layers(), {"x": X}, keep=lambda value: 1 / 0)


def test_the_command_lists_values_up_to_a_failure(tmp_path):
    case = save_case(tmp_path / "a", BREAKS, np.float32([-1, 0]))
    lines = [line.split() for line in cli.kaon("trace", case).stdout.splitlines()]
    assert lines[3] == ["!", "Log", "b", "float32", "[2]", "-inf", "to", "0", "0", "-inf"]
    assert " ".join(lines[-1]) == "first NaN: Sub node 'subtract', output 'c' (1 of 2 elements)"
    model = parse("g (int64[n] i) => (int64[n] y) { far = Mul(i, i) y = Gather(i, far) }")
    result = cli.kaon("trace", save_case(tmp_path / "b", model, np.array([0, 7])), status=cli.USAGE)
    assert "0 to 49" in result.stdout and "Gather node for 'y'" in result.stderr
    assert "\n];" not in cli.kaon("trace", save_case(tmp_path / "c", hostile_layers(), X)).stdout


def test_instruction_sets_never_part(tmp_path):
    assert kaon.compare_nodes(layers(), {"x": X}, {"isa": "scalar"}, tolerance=0) is None
    result = cli.kaon("trace", save_case(tmp_path, layers(), X), "--against", "isa=scalar", "--tolerance", 0)
    assert result.stdout.startswith("8 values within 0,")


def test_the_first_node_at_which_two_runs_part():
    # With rewrites x ** 3 is two products, which round twice.
    model = parse("""g (float[n] x) => (float[n] y) <float three = {3}> {
        a = Abs(x) [cube] b = Pow(a, three) y = Neg(b) }""")
    parting = kaon.compare_nodes(model, {"x": weights(100)}, {"rewrite": False}, tolerance=0)
    assert (parting.node.name, parting.name, parting.iteration) == ("cube", "b", 0)
    assert 0 < parting.difference.error < 1e-6
    assert kaon.compare_nodes(model, {"x": weights(100)}, {"rewrite": False}) is None


def test_the_first_rewrite_that_changes_the_result(tmp_path):
    x = weights(50, 2)
    change = kaon.compare_rewrites(FOLDS, {"x": x}, tolerance=0)
    assert (change.number, change.pass_name, change.output) == (3, "fold_affine", "y")
    assert [node.name for node in change.nodes] == ["scale"]
    case = save_case(tmp_path, FOLDS, x)
    result = cli.kaon("trace", case, "--against", "no-rewrite", "--tolerance", 0, status=cli.MISMATCH)
    assert result.stdout.startswith("rewrite 3 of 4 changes the outputs: fold_affine at Mul 'scale'\n")
    assert "with and without 4 rewrites" in cli.kaon("trace", case, "--against", "no-rewrite").stdout


def test_wrong_comparisons(tmp_path):
    case = save_case(tmp_path, layers(), X)
    assert "expected device=NAME" in cli.kaon("trace", case, "--against", "cpu", status=cli.USAGE).stderr
    with fails("INVALID_ARGUMENT", "unknown precision"):
        kaon.compare_nodes(layers(), {"x": X}, {"precision": "fp3"})
