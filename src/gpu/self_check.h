#pragma once

#include "gpu/routine.h"

namespace kaon::gpu {

// The matrix units, if this step of a product or of attention is to use them. The first such step on a device
// has their kernel compared with the portable one, and if they differ no step of its kind gets them.
const MatrixUnits* matrix_units_for(const RoutineContext& context);

}  // namespace kaon::gpu
