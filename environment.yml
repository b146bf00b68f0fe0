name: ptx-opt
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - antlr=4.13.2
  - antlr-cpp-runtime=4.13.1
  - spdlog
  - doctest
  - cli11
  - nlohmann_json
  - libboost-headers
  - libz3
  - cuda-nvcc-tools=13.0
  - cuda-nvdisasm=13.0
  - cuda-cuobjdump=13.0
  - llvm-tools
  - clang
  - clang-tools
