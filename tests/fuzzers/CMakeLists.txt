if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "libFuzzer needs Clang; use the preset 'fuzzers'")
endif()

target_compile_options(allocsim_traces PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(allocsim_strategies PRIVATE -fsanitize=fuzzer-no-link)

# The harness itself has no coverage counters, so that only the product's branches guide the search.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS *.cpp)
add_executable(allocsim_fuzzers ${fuzzer_sources})
target_link_libraries(allocsim_fuzzers PRIVATE allocsim_strategies ZLIB::ZLIB)
target_link_options(allocsim_fuzzers PRIVATE -fsanitize=fuzzer)
compile_by_folder(allocsim_fuzzers)
