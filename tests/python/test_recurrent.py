"""RNN, GRU and LSTM."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kaon
from flow_support import fails
from operator_cases import Case, Fixed, assert_agree, each, floats, reference

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def layer(
    op, steps=5, batch=3, size=19, *, hold=Fixed, lengths=None, given="BHC", dtype=np.float32, **options
):
    """`given` lists the optional inputs: the bias, the initial states and the peepholes."""
    directions = 2 if options.get("direction") == "bidirectional" else 1
    gates, features = GATES[op] * size, 6
    order = -1 if options.get("layout") else 1

    def weights(*shape):
        return hold(floats(directions, *shape, dtype=dtype) / 4)

    states = floats(2, *(directions, batch)[::order], size, dtype=dtype)
    inputs = [
        floats(*(steps, batch)[::order], features, dtype=dtype),
        weights(gates, features),
        weights(gates, size),
        weights(2 * gates) if "B" in given else None,
        None if lengths is None else np.int32(lengths),
        states[0] if "H" in given else None,
    ]
    if op == "LSTM":
        inputs += [states[1] if "C" in given else None, weights(3 * size) if "P" in given else None]
    options.setdefault("outputs", 3 if op == "LSTM" else 2)
    return Case(op, 14, *inputs, hidden_size=size, **options)


def variations(op, **common):
    functions = {"RNN": 1, "GRU": 2, "LSTM": 3}[op]
    for hold in (Fixed, np.asarray):
        for options in [
            {},
            {"given": ""},
            {"size": 1, "steps": 1, "batch": 1},
            {"size": 32, "batch": 50},
            {"direction": "reverse"},
            {"direction": "bidirectional"},
            {"direction": "bidirectional", "lengths": [5, 0, 2]},
            {"outputs": ["", "last"]},
            {"layout": 1, "oracle": reference, "given": "B"},
        ]:
            yield layer(op, hold=hold, **common, **options)
    yield layer(op, clip=0.4, **common)
    yield layer(op, dtype=np.float64, oracle=reference, **common)
    for names, alphas, betas in [
        (["HardSigmoid", "Relu", "Sigmoid"], [0.3], [0.4]),
        (["Softsign", "LeakyRelu", "ScaledTanh"], [0.1, 0.7], [1.2]),
        (["Sigmoid", "Affine", "Elu"], [0.5, 0.9], [0.1]),
    ]:
        yield layer(
            op, activations=names[:functions], activation_alpha=alphas, activation_beta=betas, **common
        )


@each(
    [
        *variations("RNN"),
        *variations("GRU"),
        *variations("GRU", linear_before_reset=1),
        *variations("LSTM"),
        layer("LSTM", given="BHCP", direction="bidirectional"),
        layer("LSTM", input_forget=1),
        layer(
            "GRU",
            direction="bidirectional",
            activations=["hardsigmoid", "tanh", "hardsigmoid", "relu"],
            activation_alpha=[0.2, 0.1],
            activation_beta=[0.5, 0.3],
        ),
    ]
)
def test_layer(case):
    case.check()


@pytest.mark.parametrize("op", GATES)
def test_batch_first_states(op):
    case = layer(op, direction="bidirectional")
    flipped = layer(op, direction="bidirectional", layout=1)
    flipped.feed = {name: value.swapaxes(0, 1) for name, value in case.feed.items()}
    steps, *states = case.run()
    assert_agree(
        flipped.run(), [steps.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)], 0, 0
    )


@pytest.mark.parametrize("hold", [Fixed, np.asarray])
@pytest.mark.parametrize("dynamic", [False, True])
def test_nothing_to_do(hold, dynamic):
    case = layer("LSTM", steps=0, hold=hold)
    assert_agree(case.run(dynamic), [floats(0, 1, 3, 19), case.feed["in5"], case.feed["in6"]], 0, 0)
    empty = layer("GRU", batch=0, hold=hold, lengths=[])
    assert [value.shape for value in empty.run(dynamic)] == [(5, 1, 0, 19), (1, 0, 19)]


@each([layer("RNN", batch=53), layer("GRU", batch=53), layer("GRU", linear_before_reset=1), layer("LSTM")])
def test_bits_depend_on_neither_the_instruction_set_nor_the_batch(case):
    model = case.model(dynamic=True)
    expected = case.run()
    for isa in {"scalar", "avx2" if kaon.InferenceSession(model).isa == "avx512" else "scalar"}:
        assert_agree(kaon.InferenceSession(model, isa=isa).run(None, case.feed), expected, 0, 0)
    alone = kaon.InferenceSession(model).run(None, {name: value[:, -1:] for name, value in case.feed.items()})
    assert_array_equal(alone[0], expected[0][:, :, -1:])


@pytest.mark.parametrize(
    ("lengths", "words"), [([1, 6, 2], "is 6, expected at most 5"), ([1, -1, 2], "negative")]
)
def test_a_length_out_of_range_fails_the_run(lengths, words):
    with fails("INVALID_ARGUMENT", words):
        layer("LSTM", lengths=lengths).run()


def test_a_bad_layer_is_refused():
    with fails("INVALID_MODEL", "'Wobble' is unknown"):
        layer("RNN", activations=["Wobble"]).run()
    with fails("INVALID_MODEL", "there are 1 activations, expected 3"):
        layer("LSTM", activations=["Tanh"]).run()
    case = layer("GRU")
    case.weights["in2"] = floats(1, 57, 18)
    with fails("INVALID_MODEL", "axis 2 of R is 18, expected 19"):
        case.run()
