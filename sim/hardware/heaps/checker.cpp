#include "sim/hardware/heaps/checker.hpp"

#include "sim/hardware/heaps/interruption.hpp"

#include <algorithm>

namespace allocsim {
namespace {

/// Bounds the work that waits in the streams when blocks are tiny.
constexpr std::size_t kMostPieces = 4096;

} // namespace

StreamPoint Checker::submit(const Check& check) {
    StreamPoint end;
    for (Bytes done; done < check.size;) {
        if (used_ == staging_.size() || pieces_.size() == kMostPieces) {
            compare_pieces();
        }
        const std::span<std::byte> copy =
            staging_.subspan(used_, std::min<std::size_t>(raw(check.size - done), staging_.size() - used_));
        end = streams_.submit(check.queue, [&](Stream& stream) { stream.read(check.start + done, copy); });
        pieces_.push_back({check, done, copy});
        used_ += copy.size();
        done += Bytes{copy.size()};
    }
    return end;
}

void Checker::compare_pieces() {
    InterruptionWatch::check();
    IntMap<bool> is_finished;
    for (const auto& [check, skipped, copy] : pieces_) {
        if (is_finished.emplace(raw(check.queue)).second) {
            streams_.of(check.queue).finish_unnoticed();
        }
        const Damage damage = find_damage(copy, check.start + skipped, pattern_of(check.block));
        damage_ = {damage_.bytes + damage.bytes, damage_.other ? damage_.other : damage.other};
        if (skipped + Bytes{copy.size()} == check.size) {
            conclude(check);
        }
    }
    pieces_.clear();
    used_ = 0;
}

void Checker::conclude(const Check& check) {
    const Damage damage = std::exchange(damage_, {});
    ++result_.checks;
    result_.checked_bytes += check.size;
    if (damage.bytes == 0_B || !is_reported_.emplace(raw(check.block)).second) {
        return;
    }
    result_.corrupted_bytes += damage.bytes;
    if (result_.corrupted_blocks++ < TouchResult::kMostListed) {
        result_.listed.push_back(
            {check.event, check.block, streams_.owner_of(check.queue), damage.bytes, damage.other});
    }
}

TouchResult Checker::finish(std::size_t block_count) {
    compare_pieces();
    for (Corruption& corruption : result_.listed) {
        if (corruption.other && raw(*corruption.other) >= block_count) {
            corruption.other.reset();
        }
    }
    return result_;
}

} // namespace allocsim
