#pragma once

#include "tests/naive_model/progress.hpp"

namespace allocsim::test::model {

struct Span {
    Number segment = 0;
    Number offset = 0;
    Number length = 0;

    [[nodiscard]] Number end() const { return offset + length; }
    bool operator==(const Span&) const = default;
};

struct Answer {
    Status status = Status::Ok;
    Span span{};
};

inline constexpr Answer kOutOfMemory{Status::OutOfMemory};
inline constexpr Answer kRejected{Status::Rejected};

/// The device and the queues, as an allocator sees them.
class Host {
public:
    virtual ~Host() = default;

    [[nodiscard]] virtual Number capacity() const = 0;
    [[nodiscard]] virtual Number page_size() const = 0;
    [[nodiscard]] Number whole_pages() const { return rounded_down(capacity(), page_size()); }

    /// Returns the segment's number.
    virtual std::optional<Number> reserve(Number size) = 0;
    virtual Number reserve_addresses(Number size) = 0;
    virtual void release(Number segment) = 0;
    virtual bool map(Span pages) = 0;
    virtual void unmap(Span pages) = 0;
    virtual void impose_wait(Number queue, Point point) = 0;
};

/// The model's counterpart of a strategy.
class Allocator {
public:
    virtual ~Allocator() = default;

    [[nodiscard]] virtual StrategyTraits traits() const = 0;
    virtual Answer allocate(Number size, Number align, Number queue) = 0;
    virtual void free(Span block, const Points& after) = 0;
    /// What the engine calls. Few allocators care which queue a free names.
    virtual void free_on(Number /*queue*/, Span block, const Points& after) { free(block, after); }
    virtual void trim() {}
};

/// An allocator, with the `-s` that names its counterpart in the product.
struct Contender {
    std::string spec;
    std::function<std::unique_ptr<Allocator>(Host&, const Progress&)> create;
    /// Its own limit; 0 for none.
    Number ceiling = 0;
};

} // namespace allocsim::test::model
