// Reads every array of a .npz file, as numbers and as strings.
#include "formats/npz.h"

#include "fuzz/targets/target.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kaon;
  fuzz::accepted([&] {
    cli::NpzReader archive(fuzz::as_file({data, size}));
    for (std::size_t array = 0; array < archive.names().size(); ++array) {
      for (const DataType type : {DataType::Float64, DataType::String}) {
        fuzz::accepted([&] { archive.read(array, type); });
      }
    }
  });
  return 0;
}
