#include "traces/io/input.hpp"

#include <fmt/format.h>

#include <cstring>

namespace allocsim {
namespace {

/// Small, so that the text does not push the reader's tables out of the cache.
constexpr std::size_t kFirstWindow = std::size_t{64} << 10U;
constexpr std::size_t kLargestWindow = std::size_t{1} << 30U;
constexpr std::size_t kArchiveCheckLength = std::size_t{256} << 20U;

} // namespace

Input::Input(std::unique_ptr<Source> source) : source_(std::move(source)), buffer_(kFirstWindow + kPadding) {
    extend();
}

bool Input::extend() {
    const std::size_t kept = end_ - start_;
    std::memmove(buffer_.data(), buffer_.data() + start_, kept);
    start_ = 0;
    end_ = kept;
    std::size_t capacity = buffer_.size() - kPadding;
    if (kept == kLargestWindow) {
        throw InputError(fmt::format("byte {}: a line or JSON value is longer than 1 GiB, the limit", position()));
    }
    if (kept > capacity / 2 && capacity < kLargestWindow) {
        capacity *= 2;
        buffer_.resize(capacity + kPadding);
    }
    const std::size_t count =
        source_->read({buffer_.data() + kept, std::min(capacity - kept, std::max(kept, kFirstWindow))});
    end_ += count;
    fetched_ += count;
    return count > 0;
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
