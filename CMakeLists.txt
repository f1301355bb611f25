cmake_minimum_required(VERSION 3.25)
project(allocsim VERSION 0.1.0 LANGUAGES C CXX)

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

find_program(ALLOCSIM_CCACHE ccache)
if(ALLOCSIM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Without this sloppiness ccache does not cache what uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros "${ALLOCSIM_CCACHE}")
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
    $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast>)
if(ALLOCSIM_WERROR)
    add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns falsely about ordinary std::string concatenation (its bug 105329).
    add_compile_options(-Wno-restrict)
endif()
if(ALLOCSIM_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
# Debian 12's libdeflate has no CMake package.
find_path(ALLOCSIM_DEFLATE_HEADERS libdeflate.h REQUIRED)
find_library(ALLOCSIM_DEFLATE deflate REQUIRED)
add_library(deflate UNKNOWN IMPORTED)
set_target_properties(deflate PROPERTIES IMPORTED_LOCATION "${ALLOCSIM_DEFLATE}"
    INTERFACE_INCLUDE_DIRECTORIES "${ALLOCSIM_DEFLATE_HEADERS}")

# A folder's sources are compiled as one unit, which more than halves a full build.
function(compile_by_folder target)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME folder)
        set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ALLOCSIM_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# The three layers. Each may use only those before it.
function(add_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${name}/*.cpp")
    list(FILTER sources EXCLUDE REGEX "/sim/cli/[^/]*$|/traces/recorders/")
    if(NOT ALLOCSIM_HARDWARE)
        list(FILTER sources EXCLUDE REGEX "/sim/hardware/")
    endif()
    add_library(allocsim_${name} STATIC ${sources})
    target_include_directories(allocsim_${name} PUBLIC "${PROJECT_SOURCE_DIR}")
    target_link_libraries(allocsim_${name} ${ARGN})
    compile_by_folder(allocsim_${name})
endfunction()

add_layer(traces PUBLIC fmt::fmt
    PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB deflate
    $<IF:$<TARGET_EXISTS:zstd::libzstd_shared>,zstd::libzstd_shared,zstd::libzstd_static>)
add_layer(strategies PUBLIC allocsim_traces PRIVATE ${CMAKE_DL_LIBS})
add_layer(sim PUBLIC allocsim_strategies PRIVATE nlohmann_json::nlohmann_json rapidcheck Threads::Threads)
include(sim/pages/pages.cmake)
if(ALLOCSIM_HARDWARE)
    target_compile_definitions(allocsim_sim PUBLIC ALLOCSIM_HARDWARE)
    target_link_libraries(allocsim_sim PRIVATE ${CMAKE_DL_LIBS})
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS sim/cli/*.cpp)
add_executable(allocsim ${cli_sources})
target_link_libraries(allocsim PRIVATE allocsim_sim CLI11::CLI11)
compile_by_folder(allocsim)
set_source_files_properties(sim/cli/command_line.cpp PROPERTIES
    COMPILE_DEFINITIONS ALLOCSIM_VERSION="${PROJECT_VERSION}")

if(ALLOCSIM_HARDWARE)
    add_subdirectory(traces/recorders)
endif()

function(add_plugin name source)
    add_library(${name} MODULE ${source})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/strategies/include")
    set_target_properties(${name} PROPERTIES C_STANDARD 99 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

add_plugin(example_plugin strategies/plugin/example.c)

include(GNUInstallDirs)
install(TARGETS allocsim)
install(DIRECTORY strategies/include/ TYPE INCLUDE)
install(FILES strategies/plugin/example.c DESTINATION "${CMAKE_INSTALL_DOCDIR}")

add_subdirectory(scripts/packaging)

if(ALLOCSIM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(ALLOCSIM_FUZZERS)
    add_subdirectory(tests/fuzzers)
endif()
