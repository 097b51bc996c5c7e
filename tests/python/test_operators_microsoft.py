"""The com.microsoft operators, against ONNX Runtime, which defines them."""

from functools import partial

import numpy as np

from operator_cases import MICROSOFT, Case, Fixed, below, distinct, each, floats

X = floats(2, 5, 16)
Q, K, V = distinct(3, 2, 5, 16)
PADDING = np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
ANGLES = [Fixed(function(floats(12, 8))) for function in (np.cos, np.sin)]


def case(op, *inputs, **attributes):
    return Case(op, 1, *inputs, domain=MICROSOFT, **attributes)


@each(
    [
        case("BiasGelu", X, floats(16)),
        case("FastGelu", X),
        case("FastGelu", X, floats(16)),
        case("Gelu", X),
        case("QuickGelu", X, alpha=1.5),
        case("FusedGemm", floats(3, 4), floats(5, 4), floats(5), transB=1, activation="Relu"),
        case("FusedGemm", floats(3, 4), floats(4, 5), activation="LeakyRelu", activation_alpha=0.3),
        case("FusedMatMul", Q, K, transB=1, alpha=0.5),
        case(
            "FusedMatMul", floats(4, 2, 3), floats(5, 2, 4), transA=1, transB=1, transBatchA=1, transBatchB=1
        ),
        case("SkipLayerNormalization", Q, K, *distinct(3, 16), outputs=["y", "", "", "sum"]),
        case("SkipLayerNormalization", Q, K[0], floats(16), epsilon=0.1),
        case("SkipSimplifiedLayerNormalization", Q, K, *distinct(2, 16), outputs=["y", "", "", "sum"]),
        Case("SimplifiedLayerNormalization", 17, X, floats(16), epsilon=0.1),
    ]
)
def test_fused_layers(case):
    case.check()


WORDS, SEGMENTS, PLACES = (below(limit, 2, 5, dtype=np.int32) for limit in (9, 2, 7))
TABLES = floats(9, 16), floats(7, 16)
embedding = partial(case, "EmbedLayerNormalization")


@each(
    [
        embedding(WORDS, SEGMENTS, *TABLES, floats(2, 16), *distinct(2, 16), PADDING, outputs=3),
        embedding(WORDS, None, *TABLES, None, *distinct(2, 16), None, PLACES, outputs=2),
    ]
)
def test_embeddings(case):
    case.check()


multi_head = partial(case, "MultiHeadAttention", num_heads=4)
projecting = partial(case, "Attention", X, floats(16, 48) / 4, floats(48), num_heads=2)


@each(
    [
        multi_head(Q, K, V),
        multi_head(Q, floats(2, 7, 16), floats(2, 7, 8), floats(40), scale=0.3),
        multi_head(Q, *distinct(2, 2, 4, 7, 4)),
        multi_head(Q, K, V, None, PADDING, floats(1, 4, 5, 5)),
        multi_head(Q, K, V, None, np.int32([3, 5])),
        multi_head(Q, K, V, None, below(2, 2, 5, 5, dtype=np.int32), mask_filter_value=-3.0),
        multi_head(Q, K, V, unidirectional=1),
        multi_head(Q, K, V, None, None, None, *distinct(2, 2, 4, 3, 4), outputs=3, unidirectional=1),
        projecting(),
        projecting(PADDING, None, floats(2, 2, 5, 5)),
        projecting(np.int32([4, 2])),
        projecting(np.int32([4, 5, 1, 0])),
        projecting(qkv_hidden_sizes=[12, 12, 24]),
        projecting(None, floats(2, 2, 2, 3, 8), outputs=2, unidirectional=1),
    ]
)
def test_attention(case):
    case.check()


@each(
    [
        case("RotaryEmbedding", floats(2, 5, 32), below(12, 2, 5), *ANGLES, num_heads=2),
        case("RotaryEmbedding", floats(2, 3, 5, 16), np.int64([4]), *ANGLES, interleaved=1),
        case(
            "RotaryEmbedding",
            floats(2, 5, 48),
            below(12, 2, 5),
            *ANGLES,
            num_heads=2,
            rotary_embedding_dim=16,
        ),
    ]
)
def test_rotary_embedding(case):
    case.check()


def grouped(batch, count, past, totals, *rest, packed=False, **attributes):
    queries, keys, values = np.split(floats(batch, count, 128), [64, 96], axis=2)
    inputs = (floats(batch, count, 128), None, None) if packed else (queries, keys, values)
    cache = distinct(2, batch, 2, past, 16) if past else (None, None)
    lengths = np.int32(totals) - 1, np.int32(max(totals))
    attributes |= {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
    return case("GroupQueryAttention", *inputs, *cache, *lengths, *rest, **attributes)


@each(
    [
        grouped(2, 5, 0, [5, 5]),
        grouped(2, 5, 0, [5, 3]),
        grouped(2, 5, 0, [5, 5], packed=True, softcap=2.0, local_window_size=2),
        grouped(2, 1, 4, [5, 5], scale=0.1),
        grouped(2, 1, 8, [5, 3], *ANGLES, do_rotary=1),
        grouped(1, 3, 4, [7], *ANGLES, do_rotary=1, rotary_interleaved=1),
    ]
)
def test_group_query_attention(case):
    case.check()
