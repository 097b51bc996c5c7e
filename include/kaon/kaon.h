// Kaon's C++ API.
//
//   kaon::Session session("model.onnx");
//   std::vector<float> x(3 * 17);
//   auto outputs = session.run({{"input", {x, {3, 17}}}});
//   for (float score : outputs[0].values<float>()) use(score);
#pragma once

#if __cplusplus < 202002L
#error "Kaon's C++ API needs -std=c++20 or later"
#endif

#include "kaon/context.h"
#include "kaon/custom_operator.h"
#include "kaon/device.h"
#include "kaon/error.h"
#include "kaon/generate.h"
#include "kaon/lane.h"
#include "kaon/profile.h"
#include "kaon/session.h"
#include "kaon/tensor.h"
#include "kaon/watch.h"
