// What the operators of ai.onnx.ml share. Where the standard is silent, they do as ONNX Runtime does.
#pragma once

#include <span>
#include <string_view>

#include "onnx/lower/common.h"

namespace kaon::onnx {

// In the order of TreeEnsemble's codes.
enum class PostTransform : std::uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

// A list of floats as a constant of `shape`, which it must fill.
Value floats_constant(const NodeContext& node, std::string_view attribute, const Dims& shape);
// A list of floats as a constant matrix of so many rows.
Value matrix_constant(const NodeContext& node, std::string_view attribute, std::int64_t rows);
// Whichever of the two lists is given.
Tensor strings_or_ints(const NodeContext& node, std::string_view strings, std::string_view ints);

// The position of each element of `x` among `keys`. One that is not there gets their number, unless it is
// `required`.
Value positions_among(Builder& b, Value x, Value keys, bool required = false);

// Input 0 as [rows, features]. A vector is one row.
Formula features_of(const NodeContext& node, DataType type = DataType::Float32);

PostTransform post_transform_of(const NodeContext& node);
// Of scores [rows, columns]. A single column takes only Probit.
Formula transformed(Builder& b, const Formula& scores, PostTransform transform);
// Both classes' scores from that of the second, [rows, 1], which is a margin around 0 or a probability.
Formula both_classes(Builder& b, const Formula& score, PostTransform transform, bool is_margin);

// The label of each row's best score; the first wins a tie.
Value best_label(Builder& b, Value labels, Value scores);
// The second of two labels where `is_second`, [rows, 1], holds.
Value either_label(Builder& b, Value labels, const Formula& is_second);

}  // namespace kaon::onnx
