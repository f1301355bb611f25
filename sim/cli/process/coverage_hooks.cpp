// The functions that GCC and Clang call in a plugin that is built with -fsanitize-coverage. The program exports them.
#include "sim/studies/fuzz/coverage.hpp"
#include <algorithm>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming,readability-non-const-parameter):
// theirs.
#define ALLOCSIM_COMPARISON_HOOKS(bytes, Number)                                                                       \
    void __sanitizer_cov_trace_cmp##bytes(Number first, Number second) {                                               \
        allocsim::note_comparison(__builtin_return_address(0), first, second);                                         \
    }                                                                                                                  \
    void __sanitizer_cov_trace_const_cmp##bytes(Number constant, Number seen) {                                        \
        allocsim::note_comparison(__builtin_return_address(0), constant, seen);                                        \
    }

extern "C" {

ALLOCSIM_COMPARISON_HOOKS(1, std::uint8_t)
ALLOCSIM_COMPARISON_HOOKS(2, std::uint16_t)
ALLOCSIM_COMPARISON_HOOKS(4, std::uint32_t)
ALLOCSIM_COMPARISON_HOOKS(8, std::uint64_t)

/// `cases` has their number, their width, and then their values.
void __sanitizer_cov_trace_switch(std::uint64_t seen, const std::uint64_t* cases) {
    for (const std::uint64_t& value : std::span(cases + 2, cases[0])) {
        allocsim::note_comparison(&value, value, seen);
    }
}

void __sanitizer_cov_trace_pc() { allocsim::note_place(__builtin_return_address(0)); }
void __sanitizer_cov_trace_pc_guard(std::uint32_t* guard) { allocsim::note_place(guard); }
void __sanitizer_cov_trace_pc_guard_init(std::uint32_t* first, std::uint32_t* end) { std::fill(first, end, 1); }
void __sanitizer_cov_8bit_counters_init(std::uint8_t* first, std::uint8_t* end) {
    allocsim::note_counters({first, end});
}
void __sanitizer_cov_bool_flag_init(std::uint8_t* first, std::uint8_t* end) { allocsim::note_counters({first, end}); }

// These tell the search nothing, but a plugin that needs them must load.
void __sanitizer_cov_pcs_init(const std::uintptr_t* /*first*/, const std::uintptr_t* /*end*/) {}
void __sanitizer_cov_trace_pc_indir(std::uintptr_t /*callee*/) {}
void __sanitizer_cov_trace_cmpf(float /*first*/, float /*second*/) {}
void __sanitizer_cov_trace_cmpd(double /*first*/, double /*second*/) {}
void __sanitizer_cov_trace_div4(std::uint32_t /*divisor*/) {}
void __sanitizer_cov_trace_div8(std::uint64_t /*divisor*/) {}
void __sanitizer_cov_trace_gep(std::uintptr_t /*index*/) {}
[[gnu::weak]] thread_local std::uintptr_t __sancov_lowest_stack = 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming,readability-non-const-parameter)
