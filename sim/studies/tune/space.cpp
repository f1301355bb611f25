#include "sim/studies/tune/space.hpp"

#include "sim/studies/tune/values.hpp"
#include "traces/base/errors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

bool is_choice(const StrategyChoice& strategy, std::string_view key) {
    const auto parameter = std::ranges::find(strategy.info().parameters, key, &Parameter::name);
    return parameter != strategy.info().parameters.end() && parameter->tunable;
}

/// A recording's hidden size holds only for the setting that it had.
bool is_pinned(const StrategyChoice& recorded, std::string_view key) {
    const HiddenSize& hidden = recorded.info().hidden_size;
    return key == hidden.setting && recorded.names(hidden.key);
}

/// `first`, and the items of `rest` that it leaves open.
StrategyChoice combined(const StrategyInfo& info, std::vector<std::string_view> first,
                        const std::vector<std::string_view>& rest) {
    for (const std::string_view item : rest) {
        if (std::ranges::count(first, spec_key(item), spec_key) == 0) {
            first.push_back(item);
        }
    }
    return StrategyChoice(info, info.name).with(fmt::format("{}", fmt::join(first, ",")));
}

/// A strategy's warning of a setting that does nothing starts with its key.
bool has_idle_key(const StrategyChoice& strategy, std::string_view key, Bytes capacity) {
    return std::ranges::any_of(strategy.warnings(capacity),
                               [&](const std::string& warning) { return warning.starts_with(key); });
}

std::string spelling(const StrategyChoice& strategy, std::string_view key) { return strategy.settings().text(key); }

bool is_advisable(const Advice& advice, const TuningCase& one, std::string_view key) {
    if (key == advice.risky_addition(one.fixed)) {
        return advice.is_risky(one.baseline);
    }
    return !advice.is_recent_key(key) || one.baseline.names(key);
}

} // namespace

TuningCase tuning_case(std::string name, const PreparedTrace& prepared, const ReplayOptions& options,
                       const StrategyChoice& named, const std::optional<StrategyChoice>& recorded) {
    if (!recorded || &recorded->info() != &named.info()) {
        return {std::move(name), &prepared, options, named, named};
    }
    const std::vector<std::string_view> given = spec_items(named.as_written());
    const std::vector<std::string_view> had = spec_items(recorded->as_written());
    std::vector<std::string_view> conditions = given;
    std::erase_if(conditions, [&](std::string_view item) { return is_choice(named, spec_key(item)); });
    std::vector<std::string_view> kept = had;
    std::erase_if(kept, [&](std::string_view item) {
        const std::string_view key = spec_key(item);
        if (const HiddenSize& hidden = named.info().hidden_size; key == hidden.key && named.names(hidden.setting)) {
            return true;
        }
        const bool is_frameworks =
            recorded->advice() != nullptr && std::ranges::count(named.info().release_keys, key) > 0;
        return is_choice(named, key) && !is_pinned(*recorded, key) && !is_frameworks;
    });
    return {std::move(name),
            &prepared,
            options,
            combined(named.info(), conditions, had),
            combined(named.info(), given, kept),
            true};
}

SettingSpace::SettingSpace(std::span<const TuningCase> cases, Keys keys) : cases_(cases), keys_(keys) {
    TraceScale scale;
    for (const TuningCase& one : cases) {
        scale.largest_request = std::max(scale.largest_request, one.prepared->summary.largest_request);
        scale.peak_requested = std::max(scale.peak_requested, one.prepared->summary.peak_requested);
    }
    const StrategyChoice& baseline = cases.front().baseline;
    for (const Parameter& parameter : baseline.info().parameters) {
        const std::string_view key = parameter.name;
        if (!parameter.tunable || std::ranges::any_of(cases, [&](const auto& one) { return one.fixed.names(key); })) {
            continue;
        }
        if (const Advice* advice = baseline.advice(); advice == nullptr) {
            add_axis(parameter, values_to_try(parameter, scale));
        } else if (keys == Keys::All || is_advisable(*advice, cases.front(), key)) {
            add_axis(parameter, advice->values_to_try(cases.front().fixed, key, scale.largest_request));
        }
    }
}

void SettingSpace::add_axis(const Parameter& parameter, const std::vector<std::string>& values) {
    const TuningCase& first = cases_.front();
    const std::vector<Parameter> declared{parameter};
    Axis axis{parameter.name, {}};
    std::vector<std::string> spellings;
    const auto add = [&](const std::string& value) {
        const Settings settings(fmt::format(":{}={}", parameter.name, value), declared);
        const std::string& spelled = settings.text(parameter.name);
        const auto position = static_cast<std::size_t>(std::ranges::find(spellings, spelled) - spellings.begin());
        if (position == spellings.size()) {
            spellings.push_back(spelled);
            axis.values.push_back(value);
        }
        return position;
    };
    add(std::string(parameter.default_value));
    const std::size_t present = add(spelling(first.baseline, parameter.name));
    for (const std::string& value : values) {
        add(value);
    }
    // Such as a threshold without the ceiling that it is a share of.
    const auto is_idle = [&](const TuningCase& one) {
        return parameter.name == one.fixed.info().hidden_size.setting &&
               has_idle_key(one.fixed.with(fmt::format("{}={}", axis.key, axis.values.back())), axis.key,
                            one.options.device.capacity);
    };
    if (axis.values.size() > 1 && (present > 0 || !std::ranges::any_of(cases_, is_idle))) {
        axes_.push_back(std::move(axis));
        present_.push_back(present);
    }
}

std::vector<std::string> SettingSpace::varied() const {
    std::vector<std::string> keys;
    std::ranges::transform(axes_, std::back_inserter(keys), [](const Axis& axis) { return std::string(axis.key); });
    return keys;
}

std::uint64_t SettingSpace::size() const {
    std::uint64_t size = 1;
    for (const Axis& axis : axes_) {
        size = saturate(Uint128{size} * axis.values.size());
    }
    return size;
}

std::vector<Setting> SettingSpace::all() const {
    std::vector<Setting> settings(size(), defaults());
    for (std::size_t index = 0; index < settings.size(); ++index) {
        for (std::size_t axis = 0, rest = index; axis < axes_.size(); rest /= axes_[axis++].values.size()) {
            settings[index][axis] = rest % axes_[axis].values.size();
        }
    }
    return settings;
}

std::vector<Setting> SettingSpace::neighbours(const Setting& setting) const {
    std::vector<Setting> settings;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        for (std::size_t value = 0; value < axes_[axis].values.size(); ++value) {
            if (value != setting[axis]) {
                settings.emplace_back(setting)[axis] = value;
            }
        }
    }
    return settings;
}

std::string SettingSpace::items(const Setting& setting) const {
    std::string items;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        if (setting[axis] > 0) {
            items +=
                fmt::format("{}{}={}", items.empty() ? "" : ",", axes_[axis].key, axes_[axis].values[setting[axis]]);
        }
    }
    return items;
}

bool SettingSpace::has_idle_part(const Setting& setting, const StrategyChoice& strategy, Bytes capacity) const {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
        if (setting[axis] > 0 && has_idle_key(strategy, axes_[axis].key, capacity)) {
            return true;
        }
    }
    return false;
}

std::vector<StrategyChoice> SettingSpace::strategies(const Setting& setting) const {
    std::vector<StrategyChoice> strategies;
    for (const TuningCase& one : cases_) {
        try {
            strategies.push_back(one.fixed.with(items(setting)));
        } catch (const InputError&) {
            return {};
        }
        const StrategyChoice& strategy = strategies.back();
        // What the user runs today needs no defence.
        if (strategy.spelled_out() == one.baseline.spelled_out()) {
            continue;
        }
        const Advice* advice = strategy.advice();
        const bool is_risky = keys_ == Keys::LongStanding && advice != nullptr && advice->is_risky(strategy) &&
                              !advice->is_risky(one.fixed);
        if (is_risky || has_idle_part(setting, strategy, one.options.device.capacity)) {
            return {};
        }
    }
    return strategies;
}

} // namespace allocsim
