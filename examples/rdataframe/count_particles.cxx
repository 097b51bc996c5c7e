// Classifies the detector elements of each event with generated code, on all cores, and counts each class.
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <algorithm>
#include <iostream>
#include <vector>

#include "particle_flow.h"

constexpr int kEvents = 2000, kFeatures = 17, kClasses = 6;

// Stands in for a column of a TTree: from 0 to 49 elements, each with its features.
ROOT::RVecF make_elements(ULong64_t entry) {
  ROOT::RVecF features(entry % 50 * kFeatures);
  for (std::size_t i = 0; i < features.size(); ++i) features[i] = float((entry + i * i) % 31) / 4 - 4;
  return features;
}

int main() {
  ROOT::EnableImplicitMT();
  ROOT::RDataFrame events(kEvents);

  const particle_flow::Session session;  // the weights, held once
  std::vector<particle_flow::Workspace> workspaces(events.GetNSlots());

  const auto classify = [&](unsigned slot, const ROOT::RVecF& elements) {
    const auto scores = session.infer(workspaces[slot], elements, std::ssize(elements) / kFeatures).classes;
    ROOT::RVecI classes(scores.shape[0]);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const auto row = scores.subspan(i * kClasses, kClasses);
      classes[i] = std::ranges::max_element(row) - row.begin();
    }
    return classes;
  };

  auto counts = events.Define("elements", make_elements, {"rdfentry_"})
                    .DefineSlot("classes", classify, {"elements"})
                    .Histo1D<ROOT::RVecI>({"classes", "", kClasses, 0, kClasses}, "classes");
  for (int bin = 1; bin <= kClasses; ++bin) std::cout << counts->GetBinContent(bin) << '\n';
}
