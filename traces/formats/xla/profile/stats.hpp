#pragma once

#include "traces/base/containers/int_map.hpp"
#include "traces/io/protobuf.hpp"

#include <string>

namespace allocsim::xla {

/// The stats that matter here.
enum class Stat : std::uint8_t {
    Allocator,
    Address,
    Requested,
    Granted,
    Live,
    Reserved,
    Available,
    Peak,
    Fragmentation,
    Operation,
    Shape,
    Step,
    MemorySize,
    Vendor,
    Count
};

/// A plane's names for its stats, which are also the texts that stats refer to.
class StatNames {
public:
    void add(std::uint64_t key, std::string_view name);

    [[nodiscard]] const Stat* stat_for(std::uint64_t key) const { return stats_.find(key); }
    [[nodiscard]] std::string_view text_for(std::uint64_t key) const;
    [[nodiscard]] std::optional<std::uint64_t> key_of(Stat stat) const { return keys_.at(raw(stat)); }

private:
    IntMap<std::string> names_;
    IntMap<Stat> stats_;
    std::array<std::optional<std::uint64_t>, raw(Stat::Count)> keys_;
};

/// The stats of one event or plane. They point into their messages.
class Stats {
public:
    explicit Stats(const StatNames& names) : names_(names) {}

    /// Takes an `XStat`.
    void add(std::string_view message);

    /// Of any numeric kind. A negative one wraps.
    [[nodiscard]] std::optional<std::uint64_t> integer(Stat stat) const;
    /// NaN if it is absent.
    [[nodiscard]] double real(Stat stat) const;
    [[nodiscard]] std::string_view text(Stat stat) const;

private:
    const StatNames& names_;
    std::array<ProtoField, raw(Stat::Count)> values_{};
};

} // namespace allocsim::xla
