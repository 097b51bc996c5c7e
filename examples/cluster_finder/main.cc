// A cluster finder in the manner of ALICE's: three lanes share one network, each on a stream of the host's,
// with float16 tensors and scratch memory that the host owns.
//
//   python make_network.py clusters.onnx && cluster_finder_vulkan clusters.onnx 10000
#include <algorithm>
#include <cmath>
#include <future>
#include <iostream>
#include <random>

#include "host_gpu.h"

namespace {

using kaon::Float16;

constexpr int kLanes = 3;
constexpr std::int64_t kCharges = 246, kScores = 7, kBatch = 4096;

// One sector of the detector, with a lane to itself.
class Sector {
 public:
  Sector(const kaon::Session& session, std::int64_t clusters, unsigned seed)
      : lane_(session, host_gpu::make_stream()),
        clusters_(clusters),
        charges_(clusters * kCharges),
        device_charges_(reinterpret_cast<Float16*>(host_gpu::allocate(charges_.size() * sizeof(Float16)))),
        device_scores_(reinterpret_cast<Float16*>(host_gpu::allocate(clusters * kScores * sizeof(Float16)))) {
    std::minstd_rand random(seed);
    for (Float16& charge : charges_) charge = Float16(std::uniform_real_distribution<float>()(random));
    host_gpu::write(device_charges_, charges_.data(), charges_.size() * sizeof(Float16));
    // The largest batch decides how much scratch memory there must be.
    const kaon::Input largest{"charges", {device_charges_, {kBatch, kCharges}}};
    scratch_.bytes = lane_.needs({&largest, 1}).scratch_bytes;
    scratch_.block = host_gpu::allocate(scratch_.bytes);
  }

  // Enqueues every batch without waiting. The last is shorter, and calls back.
  std::future<void> start() {
    for (std::int64_t first = 0; first < clusters_; first += kBatch) {
      const std::int64_t rows = std::min(kBatch, clusters_ - first);
      const kaon::Input input{"charges", {device_charges_ + first * kCharges, {rows, kCharges}}};
      kaon::OutputBuffer output(kaon::DataType::Float16, device_scores_ + first * kScores, rows * kScores);
      if (first + rows < clusters_) {
        lane_.enqueue({&input, 1}, {&output, 1}, scratch_);
      } else {
        lane_.run_async({&input, 1}, {&output, 1}, scratch_, [this](const std::exception_ptr& failure) {
          failure ? finished_.set_exception(failure) : finished_.set_value();
        });
      }
    }
    return finished_.get_future();
  }

  // The largest difference from the CPU's scores.
  float compare(const kaon::Session& on_cpu) const {
    std::vector<Float16> scores(clusters_ * kScores);
    host_gpu::read(scores.data(), device_scores_, scores.size() * sizeof(Float16));
    const std::vector<kaon::Tensor> expected = on_cpu.run({{"charges", {charges_, {clusters_, kCharges}}}});
    float largest = 0;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const float difference =
          std::abs(static_cast<float>(scores[i]) - static_cast<float>(expected[0].values<Float16>()[i]));
      largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
    }
    return largest;
  }

  std::size_t own_bytes() const { return lane_.scratch_bytes(); }

 private:
  std::promise<void> finished_;
  kaon::Lane lane_;
  std::int64_t clusters_;
  std::vector<Float16> charges_;
  Float16* device_charges_;
  Float16* device_scores_;
  kaon::Scratch scratch_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 || std::stol(argv[2]) < 1) throw std::runtime_error("usage: cluster_finder MODEL CLUSTERS");
  kaon::SessionOptions options;
  options.cpu_fallback = false;
  host_gpu::open(options);
  const kaon::Session session(argv[1], options), on_cpu(argv[1]);

  std::vector<std::unique_ptr<Sector>> sectors(kLanes);
  std::vector<std::future<void>> finished(kLanes);
  for (int lane = 0; lane < kLanes; ++lane)
    sectors[lane] = std::make_unique<Sector>(session, std::stol(argv[2]), lane + 1);
  for (int lane = 0; lane < kLanes; ++lane) finished[lane] = sectors[lane]->start();

  bool agree = true;
  for (int lane = 0; lane < kLanes; ++lane) {
    finished[lane].get();
    const float difference = sectors[lane]->compare(on_cpu);
    std::cout << "lane " << lane << ": within " << difference << " of the CPU, with "
              << sectors[lane]->own_bytes() << " bytes of its own\n";
    agree = agree && difference < 0.01F;
  }
  return agree ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
