#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/fuzz/fuzz.hpp"
#include "sim/studies/merge/merge_fuzzing.hpp"
#include "sim/studies/shrink/shrink.hpp"

namespace allocsim {

// `file` is where the finding's trace was written; empty if it was not.

std::string fuzz_text(const FuzzResult& result, std::uint64_t seed, std::string_view file, Paint paint);
/// `file` has the first finding.
std::string fuzz_junit(const Fuzzing& fuzzing, std::string_view file);
/// A shard has what `merge` needs too.
std::string fuzz_json(const Fuzzing& fuzzing, bool is_shard);

std::string merged_fuzz_text(const StoredFuzzing& fuzzing, std::string_view file);
/// What `fuzz_json` gives for the unsharded run.
std::string merged_fuzz_json(const StoredFuzzing& fuzzing);

std::string shrink_text(const Shrunk& shrunk, std::string_view file, Paint paint);
std::string shrink_json(const Shrunk& shrunk);

} // namespace allocsim
