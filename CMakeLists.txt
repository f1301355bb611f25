cmake_minimum_required(VERSION 3.25)
# In place of -O3: every build is the one that is tested and measured.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the C++ compiler in a Release build")
project(allocsim VERSION 0.1.0 DESCRIPTION "Simulator and trace replayer for GPU memory allocators" LANGUAGES C CXX)

include(CMakeDependentOption)
option(ALLOCSIM_TESTS "Build the tests and the benchmarks" OFF)
option(ALLOCSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ALLOCSIM_FUZZERS "Build the libFuzzer targets for the parsers; needs Clang" OFF)
cmake_dependent_option(ALLOCSIM_HARDWARE "Build the real back ends and the recorders" ON LINUX OFF)
option(ALLOCSIM_UNITY "Compile each folder as one unit" ON)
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

set(common_headers <algorithm> <array> <bit> <deque> <filesystem> <functional> <map> <memory> <optional> <queue> <set>
    <span> <string> <unordered_map> <variant> <vector> <fmt/format.h>)
add_precompiled_headers(allocsim_headers ${common_headers})
target_link_libraries(allocsim_headers PRIVATE fmt::fmt)
add_precompiled_headers(allocsim_text_headers ${common_headers} <nlohmann/json.hpp>)
target_link_libraries(allocsim_text_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

# Folders of sim/ that mostly read and write text. Optimising them fully would only lengthen the first build.
set(text_folders "^sim/(cli|render|hardware/(drivers|record)|studies/(check|dashboard|diff|merge|results|sweep|tune))/")
set(text_optimisation $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
target_compile_options(allocsim_text_headers PRIVATE ${text_optimisation})

function(compile_as_text target)
    target_compile_options(${target} PRIVATE ${text_optimisation})
    target_precompile_headers(${target} REUSE_FROM allocsim_text_headers)
    target_link_libraries(${target} PRIVATE nlohmann_json::nlohmann_json)
    compile_by_folder(${target})
endfunction()

function(add_layer name)
    add_library(allocsim_${name} STATIC ${ARGN})
    target_include_directories(allocsim_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_precompile_headers(allocsim_${name} REUSE_FROM allocsim_headers)
    compile_by_folder(allocsim_${name})
endfunction()

foreach(folder traces strategies sim)
    file(GLOB_RECURSE ${folder}_sources RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS ${folder}/*.cpp)
endforeach()
file(GLOB_RECURSE cli_sources RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS sim/cli/*.cpp)
list(FILTER traces_sources EXCLUDE REGEX "^traces/recorders/")
list(REMOVE_ITEM sim_sources ${cli_sources})
if(NOT ALLOCSIM_HARDWARE)
    list(FILTER sim_sources EXCLUDE REGEX "^sim/hardware/(drivers|record)/")
endif()
set(text_sources ${sim_sources})
list(FILTER text_sources INCLUDE REGEX "${text_folders}")
list(REMOVE_ITEM sim_sources ${text_sources})

# Ninja starts in this order, so the slowest units come first and no core waits for them at the end.
add_executable(allocsim ${cli_sources})
target_link_libraries(allocsim PRIVATE allocsim_sim CLI11::CLI11)
compile_as_text(allocsim)
set_source_files_properties(sim/cli/command_line.cpp PROPERTIES
    COMPILE_DEFINITIONS ALLOCSIM_VERSION="${PROJECT_VERSION}")

add_library(allocsim_sim_text OBJECT ${text_sources})
target_link_libraries(allocsim_sim_text PRIVATE allocsim_strategies ZLIB::ZLIB)
compile_as_text(allocsim_sim_text)

# The three layers. Each may use only those before it.
add_layer(traces ${traces_sources})
target_link_libraries(allocsim_traces PUBLIC fmt::fmt
    PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB deflate
    $<IF:$<TARGET_EXISTS:zstd::libzstd_shared>,zstd::libzstd_shared,zstd::libzstd_static>)
add_layer(strategies ${strategies_sources})
target_link_libraries(allocsim_strategies PUBLIC allocsim_traces PRIVATE ${CMAKE_DL_LIBS})
add_layer(sim ${sim_sources})
target_link_libraries(allocsim_sim PUBLIC allocsim_strategies
    PRIVATE allocsim_sim_text nlohmann_json::nlohmann_json rapidcheck Threads::Threads ${CMAKE_DL_LIBS})
include(sim/render/html/pages.cmake)

if(ALLOCSIM_HARDWARE)
    target_compile_definitions(allocsim_sim PUBLIC ALLOCSIM_HARDWARE)
    target_compile_definitions(allocsim_sim_text PRIVATE ALLOCSIM_HARDWARE)
    add_subdirectory(traces/recorders)
endif()

function(add_plugin name source)
    add_library(${name} MODULE ${source})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/strategies/include")
    set_target_properties(${name} PROPERTIES C_STANDARD 99 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

add_plugin(example_plugin strategies/plugin/example.c)

include(scripts/cmake/install.cmake)
add_subdirectory(scripts/packaging)

if(ALLOCSIM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(ALLOCSIM_FUZZERS)
    add_subdirectory(tests/fuzzers)
endif()
