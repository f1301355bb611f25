#include "traces/io/input.hpp"

#include "traces/base/limits.hpp"

#include <fmt/format.h>

#include <cstring>

namespace allocsim {
namespace {

/// Small, so that the text does not push the reader's tables out of the cache.
constexpr std::size_t kFirstWindow = std::size_t{64} << 10U;
/// With room for what follows the longest item, which shows that it has ended.
constexpr std::size_t kLargestWindow = kHeaderLimits.bytes + kFirstWindow;
constexpr std::size_t kArchiveCheckLength = std::size_t{256} << 20U;

} // namespace

Input::Input(std::unique_ptr<Source> source) : source_(std::move(source)) {
    buffer_.pad_to(kFirstWindow + kPadding);
    extend();
}

bool Input::extend() {
    const std::size_t kept = end_ - start_;
    std::memmove(buffer_.values().data(), buffer_.data() + start_, kept);
    start_ = 0;
    end_ = kept;
    std::size_t capacity = buffer_.size() - kPadding;
    if (kept == kLargestWindow) {
        throw InputError(
            fmt::format("byte {}: a line or JSON value is longer than {} MiB, the limit; see if the file is "
                        "the right one, and whole",
                        position(), kHeaderLimits.bytes >> 20U));
    }
    if (kept > capacity / 2) {
        capacity = 2 * capacity < kHeaderLimits.bytes ? 2 * capacity : kLargestWindow;
        buffer_.pad_to(capacity + kPadding);
    }
    const std::size_t count =
        source_->read(buffer_.values().subspan(kept, std::min(capacity - kept, std::max(kept, kFirstWindow))));
    end_ += count;
    fetched_ += count;
    return count > 0;
}

bool Input::extend_to(std::size_t length) {
    while (window().size() < length) {
        if (!extend()) {
            return true;
        }
    }
    return false;
}

std::size_t Input::read(std::span<char> buffer) {
    const std::size_t buffered = window().copy(buffer.data(), buffer.size());
    consume(buffered);
    const std::size_t fresh = buffered < buffer.size() ? source_->read(buffer.subspan(buffered)) : 0;
    fetched_ += fresh;
    return buffered + fresh;
}

void Input::check_archive() {
    const std::uint64_t limit = fetched_ + kArchiveCheckLength;
    for (bool more = source_->is_compressed(); more && fetched_ < limit; more = extend()) {
        start_ = end_;
    }
}

} // namespace allocsim
