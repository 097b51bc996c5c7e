"""Operators that read or compute the text of strings."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto

import kaon
from flow_support import check, fails, parse
from operator_cases import MICROSOFT, Case, Fixed, assert_agree, each, ints, reference


def texts(*values):
    return np.array(values, object)


WORDS = texts("jet", "μ", "", "Jet", "τ⁺", "μ").reshape(2, 3)
LINES = texts("The b-jet, and the τ lepton", "", " ", "a bb,,ccc été")
REALS = np.array([0.1, 1e20, -0.0, np.inf, -np.inf, np.nan, 1 / 3, 123456789, 1e-7])


def cast(x, to):
    return Case("Cast", 19, x, to=to)


def tokenize(x, **attributes):
    defaults = {"pad_value": "#", "mark": 0, "mincharnum": 1}
    return Case("Tokenizer", 1, x, domain=MICROSOFT, **defaults | attributes)


def normalize(x, **attributes):
    return Case("StringNormalizer", 10, x, locale="C.UTF-8", **attributes)


@each(
    [
        *(cast(x, TensorProto.STRING) for x in (REALS, np.float32(REALS), np.float16([0.1]), REALS > 0)),
        *(cast(x, TensorProto.STRING) for x in (np.int8([-3]), ints(-(2**63)), np.uint64([2**64 - 1]))),
        cast(Fixed(ints(13, -211)), TensorProto.STRING),
        cast(texts(" 1", "+2.5", "-1e3", "INF", "-inf", "NaN"), TensorProto.FLOAT),
        cast(texts("100.5", "-7", str(2**63 - 1)), TensorProto.INT64),
        cast(texts(str(2**64 - 1)), TensorProto.UINT64),
        cast(texts("0", "2"), TensorProto.BOOL),
        Case("Equal", 19, WORDS, texts("jet", "τ⁺", "μ")),
        Case("Unique", 11, WORDS, outputs=4),
        Case("Unique", 11, WORDS, outputs=4, sorted=0),
        Case("OneHot", 11, ints(2, 0), np.array(3), texts("off", "on")),
        Case("ReverseSequence", 10, WORDS, ints(2, 1, 2)),
        Case("ScatterND", 16, WORDS, ints(1, 0).reshape(1, 2), texts("e")),
        Case("StringConcat", 20, WORDS, texts("_1", "", "é")),
        Case("StringConcat", 20, texts(), texts("a")),
        Case("StringSplit", 20, LINES, outputs=2),
        Case("StringSplit", 20, texts(" a b  c d "), outputs=2, maxsplit=2),
        Case("StringSplit", 20, LINES.reshape(2, 2), outputs=2, delimiter=","),
        Case("StringSplit", 20, texts("a\tb\nc"), outputs=2, oracle=reference),
        normalize(texts("Été", "The", "", "ß"), stopwords=["the"], case_change_action="UPPER"),
        normalize(texts("ÉTÉ", "The", "the")[None], stopwords=["the"], is_case_sensitive=1),
        normalize(texts("ÉTÉ"), stopwords=["été"], case_change_action="LOWER"),
        tokenize(LINES, tokenexp=r"\b\w\w+\b"),
        tokenize(LINES.reshape(2, 2), tokenexp="a|an|and?|[^ ]t", mark=1),
        tokenize(LINES, tokenexp="[a-z]*", mincharnum=3),
        tokenize(LINES, separators=[" ", ",+"], mincharnum=2, mark=1),
        tokenize(LINES, separators=[""]),
        tokenize(texts("", " "), separators=[" "], mark=1),
    ]
)
def test_agreement(case):
    case.check()


def random_pattern(rng, depth):
    if depth == 0:
        atoms = r"a b é . \d \W [a-c] [^a] []a-] [[:upper:]\s] \x61 \x{e9} \142 \. \n {"
        atoms += r" ^ $ \b \B \A \z (?i:a) (?s:.) (?m:^)"
        return rng.choice(atoms.split())
    left, right = (random_pattern(rng, rng.integers(depth)) for _ in range(2))
    count = rng.choice(["", "*", "+", "?", "*?", "{2}", "{0,2}", "{2,}"])
    return rng.choice([f"{left}({right}){count}", f"(?:{left}|{right}){count}", f"{left}|{right}"])


@pytest.mark.parametrize("seed", range(10))
def test_patterns_match_as_in_re2(seed):
    rng = np.random.default_rng(seed)
    given = texts(*("".join(rng.choice(list("aabAé1 .]{\n"), rng.integers(5))) for _ in range(300)))
    for _ in range(15):
        Case("RegexFullMatch", 20, given, pattern=random_pattern(rng, 4)).check()


def test_a_pattern_that_would_backtrack_ends():
    assert Case("RegexFullMatch", 20, texts("a" * 10_000), pattern="(a*)*(a|aa)+b").run() == [False]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a", "unclosed"),
        ("a)", "unopened"),
        ("[a", "ends too early"),
        ("*a", "nothing to repeat"),
        ("a{1001}", "bad count"),
        ("[b-a]", "bad range"),
        (r"(a)\1", "unknown escape"),
        ("(?=a)", "unknown kind of group"),
        (r"\pL", r"\p in a pattern is not supported"),
        ("(?i)é", "only the case of ASCII"),
        ("(" * 100_000, "more than 64 deep"),
        ("((a{1000}){1000}){1000}", "more than 262144 states"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_pattern_is_explained(pattern, message):
    with pytest.raises(kaon.Error, match=re.escape(message)):
        Case("RegexFullMatch", 20, texts("a"), pattern=pattern).run()


@pytest.mark.parametrize(
    ("text", "to"), [("", TensorProto.FLOAT), ("12 GeV", TensorProto.FLOAT), ("1e30", TensorProto.INT64)]
)
def test_what_is_no_number_is_named(text, to):
    with fails("INVALID_ARGUMENT", f"'{text}' is not a number"):
        cast(texts(text), to).run()


def test_documents_become_counts():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18, "com.microsoft": 1]>
        g (string[n] x) => (float[n, 3] y) {
            lower = StringNormalizer <case_change_action = "LOWER", locale = "C.UTF-8"> (x)
            tokens = com.microsoft.Tokenizer <mark = 0, mincharnum = 1, pad_value = "#",
                tokenexp = "[a-z]+"> (lower)
            y = TfIdfVectorizer <mode = "TF", min_gram_length = 1, max_gram_length = 2, max_skip_count = 0,
                ngram_counts = [0, 2], ngram_indexes = [0, 1, 2],
                pool_strings = ["the", "jet", "b", "jet"]> (tokens)
        }""")
    check(model, {"x": LINES}, {"x": texts("jet")})


def test_strings_pass_through_loops_and_sequences():
    model = parse("""g (string[n] x, int64 trips) => (string[] all, string[] last) {
        parts = SplitToSequence(x)
        last, all = Loop(trips, "", x) <body = b (int64 i, bool c, string[] s) =>
                (bool d, string[] t, string[] u) {
            d = Identity(c) u = SequenceAt(parts, i) t = Concat<axis = 0>(u, s) }> }""")
    check(model, {"x": LINES, "trips": 3})


def test_a_loop_cannot_compute_strings():
    model = parse("""g (int64 trips) => (string[] all) {
        all = Loop(trips, "") <body = b (int64 i, bool c) => (bool d, string s) {
            d = Identity(c) s = Cast<to = 8>(i) }> }""")
    with fails("UNSUPPORTED", "inside a loop"):
        kaon.InferenceSession(model)


def test_computed_text_outlasts_other_calls():
    session = kaon.InferenceSession(cast(ints(1)[None], TensorProto.STRING).model(dynamic=True), threads=2)
    feeds = [{"in0": np.arange(1000 * i, 1001 * i)[None]} for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda feed: session.run(None, feed), feeds))
    for results in (alone, session.run_many(feeds)):
        for feed, result in zip(feeds, results, strict=True):
            assert_agree(result, [feed["in0"].astype(str).astype(object)])
