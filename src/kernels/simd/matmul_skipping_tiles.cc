#include "kernels/simd/matmul_tile.h"

namespace kaon::kernels::KAON_ISA {

const TileTable kSkippingTiles = make_tile_table<Terms::Live>();

}  // namespace kaon::kernels::KAON_ISA
