// Runs the model that examples/particle_flow/make_model.py writes, on an event of three elements.
#include <kaon/kaon.h>

#include <iostream>
#include <vector>

int main() {
  const kaon::Session session("particle_flow.onnx");
  const std::vector<float> elements(3 * 17, 0.5F);
  const auto outputs = session.run({{"elements", {elements, {3, 17}}}});
  for (const float probability : outputs[0].values<float>()) std::cout << probability << '\n';
}
