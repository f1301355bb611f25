if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "libFuzzer needs Clang; use the preset 'fuzzers'")
endif()

# The harness itself has no coverage counters, so that only the product's branches guide the search.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS *.cpp)
add_executable(allocsim_fuzzers ${fuzzer_sources})
target_link_libraries(allocsim_fuzzers PRIVATE allocsim_strategies allocsim_traces ZLIB::ZLIB)
target_compile_options(allocsim_fuzzers PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_options(allocsim_fuzzers PRIVATE -fsanitize=fuzzer)
compile_as_one(allocsim_fuzzers)
