// An event loop on oneTBB, as the experiments' frameworks have: one session for all threads, a context for
// each. When there are fewer events than threads, the idle threads help inside the remaining calls.
//
//   tbb_event_loop MODEL THREADS SIZE...
//
// MODEL is what examples/particle_flow/make_model.py writes, and each SIZE is an event's number of elements.
#include <kaon/kaon.h>
#include <kaon/tbb.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/global_control.h>

#include <cstdio>
#include <exception>
#include <random>
#include <string>
#include <vector>

#include "particles.h"

namespace {

// Stands in for the detector: features from 0 to 1, and a charge of -1 or 1.
std::vector<float> read_event(std::size_t event, std::int64_t size) {
  std::mt19937 random(event);
  std::vector<float> elements(size * kFeatures);
  for (float& feature : elements) feature = static_cast<float>(random() % 1024) / 1024;
  for (std::int64_t i = 0; i < size; ++i) {
    float& charge = elements[i * kFeatures + Charge];
    charge = charge < 0.5F ? -1 : 1;
  }
  return elements;
}

std::vector<std::vector<Particle>> reconstruct(const char* model, int threads,
                                               const std::vector<std::int64_t>& sizes) {
  const kaon::Session session(model, {.threads = threads, .parallel_for = kaon::tbb_parallel_for});
  tbb::enumerable_thread_specific<kaon::Context> contexts([&] { return kaon::Context(session); });

  std::vector<std::vector<Particle>> particles(sizes.size());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute([&] {
    tbb::parallel_for(std::size_t{0}, sizes.size(), [&](std::size_t event) {
      const std::vector<float> features = read_event(event, sizes[event]);
      const kaon::TensorView elements(features, {sizes[event], kFeatures});
      const auto outputs = contexts.local().run({{"elements", elements}});
      particles[event] = decode(elements, outputs[0], outputs[1]);
    });
  });
  return particles;
}

void print(std::size_t event, const std::vector<Particle>& particles) {
  constexpr std::size_t kShown = 5;
  std::printf("event %zu has %zu particles\n", event, particles.size());
  for (const Particle& particle : std::span(particles).first(std::min(kShown, particles.size()))) {
    std::printf("  %-14s  charge %+d  pt %8.5f  eta %+8.5f  phi %+8.5f  energy %8.5f\n", particle.kind->name,
                particle.charge, particle.pt, particle.eta, particle.phi, particle.energy);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: tbb_event_loop MODEL THREADS SIZE...");
  std::vector<std::int64_t> sizes;
  for (const char* size : std::span(argv + 3, argv + argc)) sizes.push_back(std::stoi(size));
  const auto particles = reconstruct(argv[1], std::stoi(argv[2]), sizes);
  for (std::size_t event = 0; event < particles.size(); ++event) print(event, particles[event]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
