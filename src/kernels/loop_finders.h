// The sources that find_loop draws on.
#pragma once

#include "kernels/dispatch.h"
#include "kernels/loop.h"

namespace kaon::kernels {

// Vector loops exist for the common cases. These give null for the others.
using OperationFinder = Loop (*)(ScalarOp op, DataType type);
using CastFinder = Loop (*)(DataType from, DataType to);

KAON_DISPATCH(OperationFinder, vector_arithmetic)
KAON_DISPATCH(OperationFinder, vector_functions)
KAON_DISPATCH(CastFinder, vector_casts)

// Loops that take one element at a time, compiled once. The first leaves out Cast, MulAdd and Select.
Loop find_portable_operation(ScalarOp op, DataType type);
Loop find_portable_cast(DataType from, DataType to);

}  // namespace kaon::kernels
