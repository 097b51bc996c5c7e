#pragma once

#include "gpu/routine.h"

namespace kaon::gpu {

// The matrix units, if they may be used for attention, or for products. The first question about a device has
// their kernel compared with the portable one, and if the two differ no kernel of that kind gets them.
const MatrixUnits* sound_matrix_units(const Settings& settings, bool attends);

// Those, if this step is to use them. It is then counted.
const MatrixUnits* matrix_units_for(const RoutineContext& context);

}  // namespace kaon::gpu
