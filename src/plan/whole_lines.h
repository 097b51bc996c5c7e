// A load cannot take its value from a masked store: it waits until that store, and all before it, has
// retired. A network of single rows spends a quarter of its time so. Scratch buffers are padded to cache
// lines, so a product that fills one on its own may store whole vectors instead.
#pragma once

#include "plan/plan.h"

namespace kaon::plan {

// Gives each such Dense one size: how many elements it may write.
void allow_whole_lines(Plan& plan);

}  // namespace kaon::plan
