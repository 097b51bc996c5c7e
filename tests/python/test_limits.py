"""Small models that ask for too much. Each is loaded and run in a process with little memory and time."""

import re
import subprocess
import sys

import onnx
import pytest

CAPPED = """
import pathlib, resource, sys
import numpy, kaon
held = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + (1 << 30),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
try:
    kaon.InferenceSession(sys.stdin.buffer.read()).run(None, {"x": numpy.float32([1, 2, 3])})
except kaon.Error as error:
    print(error.code.name, error)
"""
OPSETS = 'opset_import: ["": 18, "local": 1]'


def model(body, functions=""):
    text = f"<ir_version: 10, {OPSETS}> g (float[3] x) => (float[] y) {{ {body} }} {functions}"
    return onnx.parser.parse_model(text)


def ones(name, *shape):
    return f"""shape = Constant<value_ints = {list(shape)}>()
        {name} = ConstantOfShape<value = float[1] {{1}}>(shape) """


def chain(levels, last, level):
    """Functions F0 to F`levels`, of which each but the last calls the next."""
    bodies = [level.replace("NEXT", f"local.F{i + 1}") for i in range(levels)] + [last]
    return " ".join(
        f'<domain: "local", {OPSETS}> F{i} <g> (v) => (r) {{ {body} }}' for i, body in enumerate(bodies)
    )


def passing(levels, given):
    branches = "c = Cast<to = 9>(v) r = If(c) <then_branch: graph = @g, else_branch: graph = @g>"
    return model(
        "y = local.F0 <g = t () => (float[] u) { u = Neg(x) }> (x)",
        chain(levels, branches, f"r = NEXT <{given}> (v)"),
    )


def nested_loops(depth):
    body = "y = Neg(x)"
    for _ in range(depth):
        body = f"""n = Size(x) y = Loop(n, "", x)
            <body = b (int64 i, bool c, float[] x) => (bool d, float[] y) {{
            d = Identity(c) {body} }}>"""
    return model(body)


TWICE = "c = Cast<to = 9>(v) u = If(c) <then_branch: graph = @g, else_branch: graph = @g>"
EXPANDS, FOLDS = (
    "UNSUPPORTED .*expands to more than 1000000 nodes",
    "UNSUPPORTED .*the model's constants would take",
)
TOO_MUCH = {
    "calls": (model("y = local.F0(x)", chain(60, "r = Neg(v)", "t = NEXT(v) r = NEXT(t)")), EXPANDS),
    "passed graphs": (passing(30, f"g = t () => (float[] u) {{ {TWICE} }}"), EXPANDS),
    "loops": (nested_loops(9), "UNSUPPORTED .*loops are nested more than 8 deep"),
    "a constant sum": (model(ones("a", 2**20, 2**20) + "e = Sin(a) s = ReduceSum(e) y = Add(x, s)"), FOLDS),
    "a constant product": (
        model(ones("a", 9000, 9000) + "p = MatMul(a, a) s = ReduceMax(p) y = Add(x, s)"),
        FOLDS,
    ),
    "a constant determinant": (model(ones("a", 5000, 5000) + "d = Det(a) y = Add(x, d)"), FOLDS),
    "constant sizes": (
        model(ones("a", 2**20, 2**20) + "s = ReduceSum(a) n = Cast<to = 7>(s) y = Expand(x, n)"),
        FOLDS,
    ),
    "an output over the limit": (
        model(ones("a", 2**36, 1) + "y = Add(x, a)"),
        "OUT_OF_MEMORY .*the limit is",
    ),
    "an output over the cap": (model(ones("a", 2**28, 1) + "y = Add(x, a)"), "OUT_OF_MEMORY"),
    "a long axis": (model(ones("a", 2**62, 1) + "y = Add(x, a)"), "UNSUPPORTED .*too large"),
    "an overflowing count": (model(ones("a", 2**40, 2**40, 1) + "y = Add(x, a)"), "UNSUPPORTED .*too large"),
    "overflowing bytes": (
        model(ones("a", 2**30, 2**31, 1) + "y = Add(x, a)"),
        f".*expected at most {2**48}",
    ),
    "many axes": (
        model(ones("a", *[1] * 13) + "y = Add(x, a)"),
        "UNSUPPORTED .*13 axes, and the limit is 12",
    ),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_an_error(name):
    given, message = TOO_MUCH[name]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], input=given.SerializeToString(), capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert re.match(message, done.stdout.decode()), done.stdout
