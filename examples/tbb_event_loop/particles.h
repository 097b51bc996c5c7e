// From the particle-flow model's outputs to particles. Each detector element yields one, or none.
#pragma once

#include <kaon/kaon.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

// An element begins with these features. A calorimeter cluster has no charge.
enum Feature { Pt, Eta, SinPhi, CosPhi, Energy, Charge };
constexpr int kFeatures = 17;

struct Kind {
  const char* name;
  bool charged;
};
// In the order of the model's classes, after "no particle".
constexpr std::array<Kind, 5> kKinds{{{"charged_hadron", true},
                                      {"neutral_hadron", false},
                                      {"photon", false},
                                      {"electron", true},
                                      {"muon", true}}};

struct Particle {
  const Kind* kind;
  int charge;
  float pt, eta, phi, energy;
};

inline std::span<const float> row(const kaon::TensorView& matrix, std::int64_t index) {
  const std::int64_t columns = matrix.shape()[1];
  return matrix.values<float>().subspan(index * columns, columns);
}

// The model gives pt and energy as the logarithm of their ratio to the element's.
inline std::vector<Particle> decode(const kaon::TensorView& elements, const kaon::TensorView& classes,
                                    const kaon::TensorView& momenta) {
  std::vector<Particle> particles;
  for (std::int64_t i = 0; i < elements.shape()[0]; ++i) {
    const auto element = row(elements, i), scores = row(classes, i), momentum = row(momenta, i);
    const auto best = std::ranges::max_element(scores) - scores.begin();
    if (best == 0) continue;
    const Kind& kind = kKinds.at(best - 1);
    particles.push_back({.kind = &kind,
                         .charge = kind.charged ? static_cast<int>(element[Charge]) : 0,
                         .pt = element[Pt] * std::exp(momentum[Pt]),
                         .eta = momentum[Eta],
                         .phi = std::atan2(momentum[SinPhi], momentum[CosPhi]),
                         .energy = element[Energy] * std::exp(momentum[Energy])});
  }
  std::ranges::stable_sort(particles, std::greater(), &Particle::pt);
  return particles;
}
