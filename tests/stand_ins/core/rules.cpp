#include "tests/stand_ins/core/rules.hpp"

#include <cstdio>
#include <unistd.h>

namespace stand_in {
namespace {

thread_local const char* blamed_symbol = nullptr;

} // namespace

Handle new_handle() {
    static Handle last = 0x10000;
    return last += 16;
}

void blame(const char* symbol) { blamed_symbol = symbol; }

void misuse(std::string_view what) {
    dprintf(STDERR_FILENO, "stand-in: %s: %.*s\n", blamed_symbol, static_cast<int>(what.size()), what.data());
    _exit(99);
}

} // namespace stand_in
