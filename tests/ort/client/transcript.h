// The client prints all that it sees, so that two libraries can be compared.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <functional>
#include <iostream>
#include <string>
#include <vector>

using Sizes = std::vector<std::int64_t>;

template <class... Parts>
void say(const Parts&... parts) {
  ((std::cout << parts << ' '), ...) << '\n';
}

void show(const std::string& label, Ort::ConstValue value);
void show(const std::string& label, const std::vector<Ort::Value>& values);
// The names, types and shapes of the inputs and outputs.
void show(const Ort::Session& session);
// The error code of `action`, or that it succeeded.
void show_outcome(const std::string& label, const std::function<void()>& action);

// Numbers from -1 to 1 that differ with the seed.
std::vector<float> numbers(std::size_t count, int seed = 0);

template <class T>
Ort::Value borrow(std::vector<T>& values, const Sizes& shape) {
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor<T>(memory, values.data(), values.size(), shape.data(), shape.size());
}

Ort::SessionOptions one_thread();

// Each reads its models from the current folder.
void cms();
void alice();
void atlas();
void classifiers();
void values();
void files();
void errors();
void kaon_keys();
void gpu();
