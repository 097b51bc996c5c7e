#include "kernels/simd/matmul_tile.h"

namespace kaon::kernels::KAON_ISA {

const TileTable kFullTiles = make_tile_table<Terms::All>();

}  // namespace kaon::kernels::KAON_ISA
