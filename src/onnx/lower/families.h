// Each file of this folder defines one family of the operator table, and has one line here.
#pragma once

#include "onnx/operators.h"

// clang-format off
#define KAON_OPERATOR_FAMILIES(X) \
  X(arithmetic_family)            \
  X(activation_family)            \
  X(source_family)                \
  X(shape_family)                 \
  X(slicing_family)               \
  X(indexing_family)              \
  X(reduction_family)             \
  X(cumulative_family)            \
  X(unique_family)                \
  X(normalization_family)         \
  X(product_family)               \
  X(einsum_family)                \
  X(linear_algebra_family)        \
  X(spectrum_family)              \
  X(filters_family)               \
  X(random_family)                \
  X(suppression_family)           \
  X(loss_family)                  \
  X(packing_family)               \
  X(convolution_family)           \
  X(transposed_convolution_family) \
  X(pooling_family)               \
  X(resize_family)                \
  X(sampling_family)              \
  X(causal_convolution_family)    \
  X(attention_family)             \
  X(linear_attention_family)      \
  X(transformer_family)           \
  X(quantization_family)          \
  X(quantized_products_family)    \
  X(block_quantization_family)    \
  X(packed_blocks_family)         \
  X(quantized_layers_family)      \
  X(trees_family)                 \
  X(linear_models_family)         \
  X(features_family)              \
  X(strings_family)               \
  X(ngrams_family)                \
  X(encoders_family)              \
  X(recurrent_family)             \
  X(branch_family)                \
  X(loop_family)                  \
  X(sequence_family)              \
  X(optional_family)
// clang-format on

namespace kaon::onnx {

#define KAON_DECLARE_FAMILY(function) Family function();
KAON_OPERATOR_FAMILIES(KAON_DECLARE_FAMILY)
#undef KAON_DECLARE_FAMILY

}  // namespace kaon::onnx
