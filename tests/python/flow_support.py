"""Models in ONNX's text form, for the tests of control flow."""

import numpy as np
import onnx
import pytest

import kaon
from operator_cases import assert_agree, onnx_runtime


def parse(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')


def as_arrays(feed):
    return {name: np.asarray(value) for name, value in feed.items()}


def run(model, **feed):
    return kaon.InferenceSession(model).run(None, as_arrays(feed))


def check(model, *feeds, oracle=onnx_runtime):
    """Each session takes all the feeds in turn, twice, so that what one run leaves behind meets the next."""
    cases = [(feed, oracle(model, feed)) for feed in map(as_arrays, feeds)]
    for rewrite in (True, False):
        session = kaon.InferenceSession(model, rewrite=rewrite)
        for feed, expected in cases * 2:
            assert_agree(session.run(None, feed), expected)


def fails(code, words):
    return pytest.raises(kaon.Error, match=words, check=lambda error: error.code == kaon.ErrorCode[code])
