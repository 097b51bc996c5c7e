// Changes that leave an ONNX file well formed, so that it gets past the parser: to numbers, shapes, types,
// attributes, operators and wiring.
#pragma once

#include <cstddef>
#include <cstdint>

// libFuzzer's names. It calls the first two if a target defines them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed);
std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                      const std::uint8_t* second, std::size_t second_size,
                                      std::uint8_t* result, std::size_t room, unsigned seed);
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);
}
// NOLINTEND(readability-identifier-naming)

namespace kaon::fuzz {

// How many of a hundred mutations are libFuzzer's own, to bytes. Each target sets it.
extern const unsigned kPercentOfByteMutations;

}  // namespace kaon::fuzz
