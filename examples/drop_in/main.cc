// A program that knows only ONNX Runtime. It runs the model that examples/particle_flow/make_model.py writes:
//
//   ./drop_in                                             on ONNX Runtime
//   LD_LIBRARY_PATH=$(kaon config --ort-dir) ./drop_in    on Kaon
#include <onnxruntime_cxx_api.h>

#include <array>
#include <iostream>
#include <span>
#include <vector>

int main() {
  std::cerr << Ort::GetBuildInfoString() << '\n';
  const Ort::Env environment;
  Ort::Session session(environment, "particle_flow.onnx", Ort::SessionOptions());

  const std::array<std::int64_t, 2> shape{3, 17};
  std::vector<float> elements(3 * 17, 0.5F);
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  const auto input =
      Ort::Value::CreateTensor(memory, elements.data(), elements.size(), shape.data(), shape.size());
  const char *input_name = "elements", *output_name = "classes";
  const auto outputs = session.Run(Ort::RunOptions(), &input_name, &input, 1, &output_name, 1);

  const std::span classes(outputs[0].GetTensorData<float>(),
                          outputs[0].GetTensorTypeAndShapeInfo().GetElementCount());
  for (const float probability : classes) std::cout << probability << '\n';
}
