find_package(benchmark REQUIRED)
find_package(Catch2 REQUIRED)

# On its own, since it configures Catch2 otherwise than the precompiled header does.
add_library(allocsim_test_main OBJECT main.cpp)
target_include_directories(allocsim_test_main PRIVATE "${PROJECT_SOURCE_DIR}")
if(TARGET Catch2::Catch2WithMain)
    target_link_libraries(allocsim_test_main PUBLIC Catch2::Catch2WithMain)
else()
    target_link_libraries(allocsim_test_main PUBLIC Catch2::Catch2)
    target_compile_definitions(allocsim_test_main PRIVATE CATCH_CONFIG_MAIN)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS support/*.cpp traces/*.cpp strategies/*.cpp sim/*.cpp
    naive_model/*.cpp packaging/*.cpp released/*.cpp)
if(NOT ALLOCSIM_HARDWARE)
    list(FILTER test_sources EXCLUDE REGEX "/sim/hardware/")
endif()
add_executable(allocsim_tests ${test_sources})
target_link_libraries(allocsim_tests PRIVATE allocsim_test_main allocsim_sim rapidcheck nlohmann_json::nlohmann_json)
target_precompile_headers(allocsim_tests PRIVATE support/catch.hpp <rapidcheck.h> <nlohmann/json.hpp> <fmt/format.h>)
set(test_paths ALLOCSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ALLOCSIM_PROGRAM="$<TARGET_FILE:allocsim>")
target_compile_definitions(allocsim_tests PRIVATE ${test_paths} $<$<BOOL:${ALLOCSIM_SANITIZE}>:ALLOCSIM_SANITIZE>)
add_dependencies(allocsim_tests allocsim example_plugin)

# Three units of about one size.
foreach(source IN LISTS test_sources)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
    set(unit libraries)
    if(name MATCHES "^(sim/(hardware|cli)|packaging|released)/")
        set(unit program)
    elseif(name MATCHES "^(sim|naive_model)/")
        set(unit sim)
    endif()
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${unit})
endforeach()
set_target_properties(allocsim_tests PROPERTIES UNITY_BUILD ${ALLOCSIM_UNITY} UNITY_BUILD_MODE GROUP)

function(add_test_plugin name source)
    add_plugin(${name} ${source})
    target_compile_definitions(${name} PRIVATE ${ARGN})
    add_dependencies(allocsim_tests ${name})
endfunction()

add_test_plugin(faulty plugins/faulty.c)
add_test_plugin(aging plugins/aging.c)
foreach(flaw NO_SYMBOL NEWER EMPTY)
    add_test_plugin(unfit_${flaw} plugins/unfit.c ${flaw})
endforeach()

# Against the header as it was released, not today's.
add_test_plugin(released_0_1 released/0.1/plugin.c)
set_target_properties(released_0_1 PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/released/0.1/include")

# Optimising the tests would take far longer than it saves.
target_compile_options(allocsim_tests PRIVATE -O0)
target_compile_options(allocsim_test_main PRIVATE -O0)

if(ALLOCSIM_HARDWARE)
    # Tests choose libraries with LD_LIBRARY_PATH, which the old kind of run path, conda's default, would override.
    add_link_options(LINKER:--enable-new-dtags)
    add_subdirectory(stand_ins)
    add_subdirectory(abi)
    add_subdirectory(recorded)
endif()

include(Catch)
catch_discover_tests(allocsim_tests PROPERTIES SKIP_RETURN_CODE 77)
# Its cost has it start first.
add_test(NAME "every build prints the pinned bytes"
    COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-digests" $<TARGET_FILE:allocsim>)
set_tests_properties("every build prints the pinned bytes" PROPERTIES COST 1)

add_subdirectory(manual)

if(NOT ALLOCSIM_SANITIZE)
    add_subdirectory(cluster)
    add_subdirectory(python)

    file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/*.cpp)
    add_executable(allocsim_benchmarks EXCLUDE_FROM_ALL ${benchmark_sources} support/files.cpp)
    target_compile_definitions(allocsim_benchmarks PRIVATE ${test_paths})
    add_dependencies(allocsim_benchmarks allocsim)
    target_link_libraries(allocsim_benchmarks PRIVATE allocsim_sim benchmark::benchmark nlohmann_json::nlohmann_json
        simdjson::simdjson)
endif()
