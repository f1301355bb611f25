#pragma once

#include "traces/model/recording.hpp"

namespace allocsim::test {

inline constexpr const char* kRmmHeader = "Thread,Time,Action,Pointer,Size,Stream\n";
inline constexpr const char* kBuffersHeader = "id,lower,upper,size\n";

/// `+id:size@t` for an alloc, `!id:size@t` for a failed one and `-id@t` for a free, with `/queue` unless that is 0.
std::string events_of(const LoadedTrace& loaded);
std::string warnings_of(const LoadedTrace& loaded);

/// Holds the public recordings of this format against their manifest, or says that it skips them.
void check_public_tables(std::string_view format);

} // namespace allocsim::test
