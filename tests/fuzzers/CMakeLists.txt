if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "libFuzzer needs Clang; use the preset 'fuzzers'")
endif()

# Clang wants the same sanitizers in a precompiled header and in all that use it.
foreach(target allocsim_headers allocsim_model allocsim_traces allocsim_strategies)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

# The harness itself has no coverage counters, so that only the product's branches guide the search.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS *.cpp)
add_executable(allocsim_fuzzers ${fuzzer_sources})
target_link_libraries(allocsim_fuzzers PRIVATE allocsim_strategies allocsim_traces ZLIB::ZLIB)
target_link_options(allocsim_fuzzers PRIVATE -fsanitize=fuzzer)
compile_as_one(allocsim_fuzzers)
