#pragma once

#include "traces/base/text.hpp"
#include "traces/base/units.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace allocsim {

/// One parameter of a strategy or a workload. Parsing, checks and help all come from this declaration.
struct Parameter {
    enum class Kind : std::uint8_t { Size, Count, Flag, Choice, Fraction, Text };

    std::string_view name;
    Kind kind = Kind::Size;
    std::string_view default_value;
    std::string_view help;
    /// For a flag, other spellings of false and true; for a text, examples.
    std::vector<std::string_view> choices{};
    /// The word for having no value, if that is allowed.
    std::string_view unset{};
    /// Checks a text, and gives its one spelling. Throws InputError.
    std::string (*respell)(std::string_view) = nullptr;
    std::uint64_t min = 0;
    std::uint64_t max = kMaxUint64;
    bool power_of_two = false;
    /// Whether a search for better settings may vary it.
    bool tunable = false;
    /// Whether a fuzzer may vary it: every value must be sound.
    bool fuzzable = false;
    /// The values to vary it among, where its range is no guide.
    std::vector<std::string_view> samples{};
    /// Whether a spelled-out spec leaves it out while it has its default.
    bool is_rare = false;
};

/// The values that it takes, in a few words.
std::string describe_values(const Parameter& parameter);

/// A checked value for every parameter of one strategy or workload.
class Settings {
public:
    /// Reads `NAME[:key=value,...]`; `declared` must outlive the settings. Throws InputError.
    Settings(std::string_view spec, const std::vector<Parameter>& declared);

    [[nodiscard]] Bytes size(std::string_view name) const { return Bytes{count(name)}; }
    [[nodiscard]] std::uint64_t count(std::string_view name) const { return value(name).number; }
    [[nodiscard]] bool flag(std::string_view name) const { return count(name) != 0; }
    [[nodiscard]] std::string_view choice(std::string_view name) const { return value(name).spelling; }
    [[nodiscard]] bool has(std::string_view name) const;
    [[nodiscard]] const std::string& text(std::string_view name) const { return value(name).spelling; }
    [[nodiscard]] double fraction(std::string_view name) const { return value(name).fraction; }
    /// False for a parameter that has its `unset` word. Its number is then 0.
    [[nodiscard]] bool is_set(std::string_view name) const { return value(name).is_set; }

    /// A spec that gives the same settings, with every parameter spelled out.
    [[nodiscard]] std::string spelled_out() const;

private:
    struct Value {
        std::string spelling;
        std::uint64_t number = 0;
        double fraction = 0;
        bool is_set = true;
    };

    static Value parse_value(const Parameter& parameter, std::string_view text);
    [[nodiscard]] const Value& value(std::string_view name) const;

    std::string name_;
    const std::vector<Parameter>* declared_;
    std::vector<Value> values_;
};

/// The `NAME` of `NAME[:key=value,...]`.
inline std::string_view spec_name(std::string_view spec) { return trim(spec.substr(0, spec.find(':'))); }

/// The items of a list with commas, trimmed, without the empty ones. A comma inside square brackets does not count.
std::vector<std::string_view> split_items(std::string_view list);

/// The items after the `NAME:` of a spec.
inline std::vector<std::string_view> spec_items(std::string_view spec) {
    const std::size_t colon = spec.find(':');
    return split_items(colon == std::string_view::npos ? "" : spec.substr(colon + 1));
}

/// The key of `key=value`, or of PyTorch's `key:value`.
inline std::string_view spec_key(std::string_view item) { return trim(item.substr(0, item.find_first_of("=:"))); }

/// The position of `name` among `valid`. Throws InputError with the nearest valid name.
std::size_t choose(std::string_view what, std::string_view name, std::span<const std::string_view> valid);

/// The position of the item whose `name` member is `name`. Throws like `choose`.
template <class Items>
std::size_t choose_named(std::string_view what, std::string_view name, const Items& items) {
    std::vector<std::string_view> names;
    names.reserve(items.size());
    for (const auto& item : items) {
        names.push_back(item.name);
    }
    return choose(what, name, names);
}

} // namespace allocsim
