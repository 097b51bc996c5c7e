#include "plan/size_arithmetic.h"

#include "base/fail.h"

namespace kaon::plan::sizes {

void overflow() { invalid_argument("the sizes are too large: a tensor's size overflows"); }

}  // namespace kaon::plan::sizes
