#   python ../particle_flow/make_model.py particle_flow.onnx
#   cmake -B build -DCMAKE_PREFIX_PATH=$(kaon config --prefix) && cmake --build build && build/count_particles
cmake_minimum_required(VERSION 3.25)
project(count_particles LANGUAGES CXX)

set(MODEL particle_flow.onnx CACHE FILEPATH "The model that particle_flow/make_model.py writes")

find_package(kaon REQUIRED)
find_package(ROOT REQUIRED COMPONENTS ROOTDataFrame)

kaon_add_model(particle_flow ${MODEL})
add_executable(count_particles count_particles.cxx)
target_link_libraries(count_particles PRIVATE particle_flow ROOT::ROOTDataFrame)
# conda's ROOT loads the newer libstdc++ that lies beside it, which the system's linker does not see.
target_link_options(count_particles PRIVATE LINKER:--allow-shlib-undefined)
