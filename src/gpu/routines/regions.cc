#include "gpu/formula.h"
#include "gpu/routines/elements.h"
#include "gpu/support.h"

namespace kaon::gpu {

Routine make_routine(const graph::op::Host& /*op*/, const RoutineContext& context) {
  const kernels::RegionPooling& how = *sampled_regions(demand_of(context.step));
  Source source(context, "regions", kElementThreads);
  source.define("AVERAGES", how.mode == kernels::RegionPooling::Mode::MeanOfSamples);
  // The result of a larger side is refused for its size.
  source.define("HEIGHT", std::min<std::int64_t>(how.height, INT32_MAX));
  source.define("WIDTH", std::min<std::int64_t>(how.width, INT32_MAX));
  source.define("SCALE", literal(how.scale));
  source.define("SAMPLES", std::max<std::int64_t>(how.samples, 0));
  source.define("HALF_PIXEL", how.half_pixel);
  source.read("x", 0);
  source.read("boxes", 1);
  source.read("images", 2);
  source.write_result();
  source.include("scalar.kernel");
  source.include("regions.kernel");
  return each_element(context, source, false);
}

}  // namespace kaon::gpu
