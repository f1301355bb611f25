# A compiler and every library, without root. docs/guide/install.md has the commands.
name: allocsim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - bzip2
  - cli11
  - fmt
  - howardhinnant_date
  - libarchive
  - libdeflate
  - liblzma-devel
  - libprotobuf
  - nlohmann_json
  - rapidcheck
  - simdjson
  - utfcpp
  - zlib
  - zstd
  # For the tests.
  - benchmark
  - catch2
  - python >=3.11
