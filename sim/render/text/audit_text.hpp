#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/compare/compare.hpp"

namespace allocsim {

/// A clause on the refusal that shows it.
std::string leak_clause(const HeapLeak& leak);
/// A clause on the two answers.
std::string mismatch_clause(const Trace& trace, const Divergence& mismatch);

// These start with an empty line, and give nothing unless the reports have that part.

std::string agreement_text(const Trace& trace, const Report& report, Paint paint);
std::string latency_text(const Report& report, Paint paint);
std::string latency_table(std::span<const Row> rows, Paint paint);
std::string leaks_table(std::span<const Row> rows, Paint paint);

} // namespace allocsim
