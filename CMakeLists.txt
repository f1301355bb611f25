cmake_minimum_required(VERSION 3.25)
# In place of -O3: every build is the one that is tested and measured.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the C++ compiler in a Release build")
project(allocsim VERSION 0.1.0 DESCRIPTION "Simulator and trace replayer for GPU memory allocators" LANGUAGES C CXX)

include(CMakeDependentOption)
option(ALLOCSIM_TESTS "Build the tests and the benchmarks" OFF)
option(ALLOCSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ALLOCSIM_FUZZERS "Build the libFuzzer targets for the parsers; needs Clang" OFF)
cmake_dependent_option(ALLOCSIM_HARDWARE "Build the real back ends and the recorders" ON LINUX OFF)
option(ALLOCSIM_UNITY "Compile each library as one unit" ON)
option(ALLOCSIM_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(scripts/cmake/compiler.cmake)
include(scripts/cmake/libraries.cmake)

set(common_headers <algorithm> <array> <bit> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional>
    <queue> <ranges> <set> <span> <string> <thread> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
add_precompiled_headers(allocsim_headers ${common_headers})
target_link_libraries(allocsim_headers PRIVATE fmt::fmt)
add_precompiled_headers(allocsim_text_headers ${common_headers} <nlohmann/json.hpp>)
target_link_libraries(allocsim_text_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

file(GLOB_RECURSE unclaimed RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS traces/*.cpp strategies/*.cpp sim/*.cpp)
list(FILTER unclaimed EXCLUDE REGEX "^traces/recorders/")
if(NOT ALLOCSIM_HARDWARE)
    list(FILTER unclaimed EXCLUDE REGEX "^sim/hardware/(drivers|record)/")
endif()

# Gives `target`, as one unit, the sources in `folders` that no earlier target took.
function(claim target folders)
    set(sources ${unclaimed})
    list(FILTER sources INCLUDE REGEX "^${folders}/")
    list(REMOVE_ITEM unclaimed ${sources})
    set(unclaimed ${unclaimed} PARENT_SCOPE)
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_precompile_headers(${target} REUSE_FROM allocsim_headers)
    compile_as_one(${target})
endfunction()

add_library(allocsim_model STATIC)
claim(allocsim_model "traces/(base|model)")
target_link_libraries(allocsim_model PUBLIC fmt::fmt)

add_library(allocsim_traces STATIC)
claim(allocsim_traces traces)
target_link_libraries(allocsim_traces PUBLIC allocsim_model
    PRIVATE simdjson::simdjson ZLIB::ZLIB deflate ${zstd_library} BZip2::BZip2 LibLZMA::LibLZMA LibArchive::LibArchive
    protobuf::libprotobuf-lite)

add_library(allocsim_strategies STATIC)
claim(allocsim_strategies strategies)
target_link_libraries(allocsim_strategies PUBLIC allocsim_model PRIVATE ${CMAKE_DL_LIBS})

add_executable(allocsim)
claim(allocsim sim/cli)
target_link_libraries(allocsim PRIVATE allocsim_sim CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(allocsim PRIVATE ALLOCSIM_VERSION="${PROJECT_VERSION}")
if(LINUX)
    # For plugins that are built with -fsanitize-coverage.
    file(CONFIGURE OUTPUT generated/exports.list CONTENT "{ __sanitizer_cov_*; __sancov_*; };")
    target_link_options(allocsim PRIVATE "LINKER:--dynamic-list=${PROJECT_BINARY_DIR}/generated/exports.list")
endif()

add_library(allocsim_sim STATIC)
target_link_libraries(allocsim_sim PUBLIC allocsim_strategies allocsim_traces)
foreach(part engine search render studies)
    add_library(allocsim_${part} OBJECT)
    target_link_libraries(allocsim_${part} PRIVATE allocsim_strategies allocsim_traces nlohmann_json::nlohmann_json
        rapidcheck Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
    target_link_libraries(allocsim_sim PRIVATE allocsim_${part})
endforeach()
claim(allocsim_engine "sim/(engine|analysis|hardware/heaps)")
claim(allocsim_search "sim/studies/(fuzz|plan/solver)")
claim(allocsim_render sim/render)
claim(allocsim_studies sim)
include(sim/render/html/pages.cmake)

# These spend their time in the others. Optimising them fully would only lengthen the build.
set(text_optimisation $<IF:$<CONFIG:Debug>,-O0,-O1>)
target_compile_options(allocsim_text_headers PRIVATE ${text_optimisation})
foreach(target allocsim allocsim_render allocsim_studies)
    target_compile_options(${target} PRIVATE ${text_optimisation})
    target_precompile_headers(${target} REUSE_FROM allocsim_text_headers)
endforeach()

if(ALLOCSIM_HARDWARE)
    add_compile_definitions(ALLOCSIM_HARDWARE)
    add_subdirectory(traces/recorders)
endif()

function(add_plugin name source)
    add_library(${name} MODULE ${source})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/strategies/include")
    set_target_properties(${name} PROPERTIES C_STANDARD 99 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

add_plugin(example_plugin strategies/plugin/example.c)

include(scripts/cmake/install.cmake)

if(ALLOCSIM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(ALLOCSIM_FUZZERS)
    add_subdirectory(tests/fuzzers)
endif()
