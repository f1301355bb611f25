#pragma once

namespace allocsim {

/// Whether what has just gone wrong is best explained by a lack of host memory. It is for code that cannot say so
/// itself: C aborts or crashes when `malloc` fails, and so does a stack that cannot grow. Safe in a signal handler.
bool is_host_out_of_memory() noexcept;

/// Throws std::bad_alloc if so.
void check_host_memory();

} // namespace allocsim
