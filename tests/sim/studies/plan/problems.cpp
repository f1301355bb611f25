#include "tests/sim/studies/plan/problems.hpp"

#include "traces/base/random.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

using planning::Buffer;
using planning::Span;

bool are_live_together(const Buffer& a, const Buffer& b) {
    for (const Span one : a.stays) {
        for (const Span other : b.stays) {
            if (one.first < other.end && other.first < one.end) {
                return true;
            }
        }
    }
    return false;
}

/// Each instant's taken bytes are the bits of a word.
class BruteForce {
public:
    BruteForce(const Buffers& buffers, std::uint64_t height) : height_(height) {
        for (const Buffer& buffer : buffers) {
            Shape shape{raw(buffer.size), raw(buffer.align), 0, height, {}};
            if (buffer.fixed) {
                shape.lowest = shape.highest = raw(*buffer.fixed);
            }
            for (const Span stay : buffer.stays) {
                for (std::uint32_t instant = stay.first; instant < stay.end; ++instant) {
                    shape.instants.push_back(instant);
                }
            }
            shapes_.push_back(shape);
            taken_.resize(std::max<std::size_t>(taken_.size(), buffer.stays.back().end));
        }
        std::ranges::stable_sort(shapes_, {}, [](const Shape& shape) { return shape.highest - shape.lowest; });
    }

    bool fits(std::size_t next = 0) {
        if (next == shapes_.size()) {
            return true;
        }
        const Shape& shape = shapes_[next];
        if (shape.size == 0) {
            return shape.lowest % shape.align == 0 && fits(next + 1);
        }
        for (std::uint64_t offset = shape.lowest; offset <= shape.highest && offset + shape.size <= height_; ++offset) {
            const std::uint64_t bytes = ((std::uint64_t{1} << shape.size) - 1) << offset;
            if (offset % shape.align == 0 && are_free(shape, bytes)) {
                flip(shape, bytes);
                if (fits(next + 1)) {
                    return true;
                }
                flip(shape, bytes);
            }
        }
        return false;
    }

private:
    struct Shape {
        std::uint64_t size;
        std::uint64_t align;
        std::uint64_t lowest;
        std::uint64_t highest;
        std::vector<std::uint32_t> instants;
    };

    [[nodiscard]] bool are_free(const Shape& shape, std::uint64_t bytes) const {
        std::uint64_t taken = 0;
        for (const std::uint32_t instant : shape.instants) {
            taken |= taken_[instant];
        }
        return (taken & bytes) == 0;
    }

    void flip(const Shape& shape, std::uint64_t bytes) {
        for (const std::uint32_t instant : shape.instants) {
            taken_[instant] ^= bytes;
        }
    }

    std::uint64_t height_;
    std::vector<Shape> shapes_;
    std::vector<std::uint64_t> taken_;
};

} // namespace

Buffer live(std::uint32_t first, std::uint32_t end, std::uint64_t size) { return {{{first, end}}, Bytes{size}}; }

std::string fault_of(const Buffers& buffers, const planning::Solution& solution) {
    if (solution.offsets.size() != buffers.size()) {
        return "offsets are missing";
    }
    const auto start = [&](std::size_t index) { return Uint128{raw(solution.offsets[index])}; };
    const auto end = [&](std::size_t index) { return start(index) + raw(buffers[index].size); };
    Uint128 height = 0;
    for (std::size_t one = 0; one < buffers.size(); ++one) {
        const Buffer& buffer = buffers[one];
        if (start(one) % raw(buffer.align) != 0 || (buffer.fixed && buffer.fixed != solution.offsets[one])) {
            return fmt::format("{} is misplaced", one);
        }
        height = buffer.size > 0_B ? std::max(height, end(one)) : height;
        for (std::size_t other = 0; other < one; ++other) {
            if (std::max(start(one), start(other)) < std::min(end(one), end(other)) &&
                are_live_together(buffer, buffers[other])) {
                return fmt::format("{} overlaps {}", one, other);
            }
        }
    }
    return height <= kMaxUint64 && solution.height == Bytes{saturate(height)} ? "" : "the height is wrong";
}

std::optional<Bytes> brute_force_height(const Buffers& buffers) {
    Buffers fixed = buffers;
    std::erase_if(fixed, [](const Buffer& buffer) { return !buffer.fixed; });
    if (!BruteForce(fixed, 63).fits()) {
        return std::nullopt;
    }
    std::vector<std::uint64_t> loads(1);
    for (const Buffer& buffer : buffers) {
        loads.resize(std::max<std::size_t>(loads.size(), buffer.stays.back().end));
        for (const Span stay : buffer.stays) {
            for (std::uint32_t instant = stay.first; instant < stay.end; ++instant) {
                loads[instant] += raw(buffer.size);
            }
        }
    }
    std::uint64_t height = std::ranges::max(loads);
    while (!BruteForce(buffers, height).fits()) {
        ++height;
    }
    return Bytes{height};
}

Buffers jigsaw(std::uint64_t seed, std::uint64_t height, std::uint32_t length) {
    Random random(seed);
    std::vector<std::uint64_t> skyline(length);
    Buffers buffers;
    for (auto lowest = skyline.begin(); *lowest < height; lowest = std::ranges::min_element(skyline)) {
        const std::uint64_t floor = *lowest;
        const auto wall = std::find_if(lowest, skyline.end(), [&](std::uint64_t top) { return top != floor; });
        const auto width = static_cast<std::uint32_t>(random.between(1, static_cast<std::uint64_t>(wall - lowest)));
        const std::uint64_t rim =
            std::min(lowest == skyline.begin() ? height : *(lowest - 1), wall == skyline.end() ? height : *wall);
        const std::uint64_t size =
            std::min(random.between(1, height / 2), random.below(2) == 0 ? rim - floor : height - floor);
        std::fill_n(lowest, width, floor + size);
        const auto first = static_cast<std::uint32_t>(lowest - skyline.begin());
        buffers.push_back(live(first, first + width, size));
        std::swap(buffers.back(), buffers[random.below(buffers.size())]);
    }
    return buffers;
}

Buffers awkward_problem() {
    // The third and the sixth cannot share a half at instant 2, and must at instant 3.
    return {live(0, 1, 2), live(0, 2, 2), live(1, 4, 1), live(1, 3, 1),
            live(2, 3, 1), live(2, 4, 1), live(3, 5, 2), live(4, 5, 2)};
}

std::string csv_of(const Buffers& buffers) {
    std::string csv = "id,lower,upper,size\n";
    for (std::size_t id = 0; id < buffers.size(); ++id) {
        const Span stay = buffers[id].stays.front();
        csv += fmt::format("{},{},{},{}\n", id, stay.first, stay.end, raw(buffers[id].size));
    }
    return csv;
}

} // namespace allocsim::test
