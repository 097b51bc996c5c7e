# rattler-build build --recipe conda/recipe.yaml
package:
  name: kaon
  version: "0.1.0"

source:
  - path: ..
  # Headers alone, at the release that cmake/dependencies.cmake names.
  - git: https://github.com/mapbox/protozero
    tag: v1.7.1
    target_directory: protozero

build:
  skip: not linux
  # Like the wheel, the package holds the module, the command, the library and the drop-in.
  script: >-
    CMAKE_GENERATOR=Ninja $PYTHON -m pip install . --verbose --no-deps --no-build-isolation
    -Ccmake.define.KAON_DOWNLOAD=OFF -Ccmake.define.KAON_BUNDLE_MINIZ=OFF
    -Ccmake.define.protozero_INCLUDE_DIR=$SRC_DIR/protozero/include

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
  host:
    - cli11 >=2.7
    - fmt >=10
    - glslang >=16
    - libhwy >=1.4
    - libvulkan-headers
    - miniz
    - nanobind >=2.12,<4
    - nlohmann_json >=3.11
    - numpy >=2
    - onnxruntime-cpp >=1.24 *cpu
    - pip
    - python
    - scikit-build-core >=1.1,<2
  run:
    - ml_dtypes
    - numpy >=1.24
    - python
  # Only their headers are used.
  ignore_run_exports:
    from_package: [fmt, glslang, libhwy, onnxruntime-cpp]

tests:
  - files:
      source: [examples/particle_flow/]
    requirements:
      run: [onnx]
    script:
      - python examples/particle_flow/make_model.py model.onnx
      - python examples/particle_flow/run_events.py model.onnx --sizes 30
      - kaon run model.onnx
      - kaon config --cflags --libs --ort-dir

about:
  summary: ONNX inference engine for physics experiments
  license: Apache-2.0
  license_file: LICENSE
