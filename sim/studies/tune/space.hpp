#pragma once

#include "sim/studies/shared/forecast.hpp"

namespace allocsim {

/// One trace that a setting must suit.
struct TuningCase {
    /// Ready to print.
    std::string name;
    const PreparedTrace* prepared = nullptr;
    ReplayOptions options;
    /// What the user runs today.
    StrategyChoice baseline;
    /// The parameters that stay as they are. A setting is added to these.
    StrategyChoice fixed;
    /// The baseline has a recording's settings.
    bool is_recorded = false;

    [[nodiscard]] const Trace& trace() const { return prepared->trace(); }
    [[nodiscard]] Bytes capacity() const { return options.device.capacity; }
    /// What the strategy has of a device of that whole size.
    [[nodiscard]] Bytes usable_of(Bytes device) const { return saturating_sub(device, trace().header.baseline); }
    /// Its requests alone exceed the capacity.
    [[nodiscard]] bool is_hopeless() const { return prepared->summary.peak_requested > options.device.capacity; }
};

/// `named` holds what the user fixed. A recording of the same strategy gives the baseline, and the conditions.
TuningCase tuning_case(std::string name, const PreparedTrace& prepared, const ReplayOptions& options,
                       const StrategyChoice& named, const std::optional<StrategyChoice>& recorded);

/// For each varied parameter, the position of its value. 0 is the default.
using Setting = std::vector<std::size_t>;

enum class Keys : bool { LongStanding, All };

/// The settings that a search may try.
class SettingSpace {
public:
    /// There must be a case, and all must be of one strategy.
    SettingSpace(std::span<const TuningCase> cases, Keys keys);

    [[nodiscard]] std::vector<std::string> varied() const;
    [[nodiscard]] Setting defaults() const { return Setting(axes_.size()); }
    /// The first baseline's values.
    [[nodiscard]] const Setting& present() const { return present_; }
    /// Saturating.
    [[nodiscard]] std::uint64_t size() const;
    [[nodiscard]] std::vector<Setting> all() const;
    /// Those that differ from it in one parameter.
    [[nodiscard]] std::vector<Setting> neighbours(const Setting& setting) const;

    /// For each case. Empty if the setting contradicts itself, has a part that does nothing, or is not advisable.
    [[nodiscard]] std::vector<StrategyChoice> strategies(const Setting& setting) const;

private:
    struct Axis {
        std::string_view key;
        std::vector<std::string> values;
    };

    void add_axis(const Parameter& parameter, const std::vector<std::string>& values);
    /// `key=value,...`, without the defaults.
    [[nodiscard]] std::string items(const Setting& setting) const;
    [[nodiscard]] bool has_idle_part(const Setting& setting, const StrategyChoice& strategy, Bytes capacity) const;

    std::span<const TuningCase> cases_;
    Keys keys_;
    std::vector<Axis> axes_;
    Setting present_;
};

} // namespace allocsim
