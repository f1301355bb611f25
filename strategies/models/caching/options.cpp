#include "strategies/models/caching/options.hpp"

#include "strategies/interface/device.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace allocsim::caching {
namespace {

using Kind = Parameter::Kind;

constexpr std::uint64_t kMostMebibytes = std::uint64_t{1} << 40U;

Bytes mebibytes_or(const Settings& settings, std::string_view name, Bytes otherwise) {
    return settings.is_set(name) ? Bytes{settings.count(name) * raw(1_MiB)} : otherwise;
}

/// In double precision, as the original.
Bytes share_of(Bytes whole, double fraction) {
    return Bytes{static_cast<std::uint64_t>(fraction * static_cast<double>(raw(whole)))};
}

std::optional<Bytes> reservation_for(const Settings& settings, Bytes capacity) {
    const std::optional<Bytes> device = capacity != kUnknownCapacity ? std::optional{capacity} : std::nullopt;
    if (const auto reservation = torch::Reservation::parse(settings.text("expandable_segments_reserve"))) {
        return reservation->size_on(device);
    }
    return device ? std::optional{saturating_add(capacity, Bytes{raw(capacity) / 8})} : std::nullopt;
}

constexpr auto kKeysThatXpuLacks = std::to_array<std::string_view>(
    {"max_split_size_mb", "max_non_split_rounding_mb", "roundup_power2_divisions", "garbage_collection_threshold"});

/// Why one of PyTorch's items is left out; empty if it is a parameter, or is not PyTorch's.
std::string_view reason_to_drop(std::string_view key, std::string_view value) {
    if (key == "expandable_segments_reserve" && value != "default" && !torch::Reservation::parse(value)) {
        return "PyTorch ignores a value that is not like 0.5 or 40G";
    }
    if (key.starts_with("pinned_")) {
        return "it concerns host memory";
    }
    if (key == "release_lock_on_cudamalloc" || key == "release_lock_on_hipmalloc") {
        return "it concerns only how threads interleave";
    }
    if (key == "graph_capture_record_stream_reuse") {
        return "the trace says when a free completes";
    }
    if (key == "throw_on_cudamalloc_oom") {
        return "the memory fraction's own test comes first";
    }
    return key == "expandable_segments_reserve_by_class" ? "it is not modelled" : "";
}

} // namespace

bool has_key(Platform platform, std::string_view key) {
    return platform != Platform::Xpu || std::ranges::count(kKeysThatXpuLacks, key) == 0;
}

Options::Options(const Settings& settings, Bytes capacity)
    : tie(static_cast<TieRule>(settings.count("tie"))), is_expandable(settings.flag("expandable_segments")),
      private_pools_expand(settings.flag("expandable_private_pools")),
      rounding(torch::Rounding::parse(settings.text("roundup_power2_divisions"))),
      large_segment(mebibytes_or(settings, "large_segment_size_mb", torch::kDefaultLargeSegment)),
      max_split(mebibytes_or(settings, "max_split_size_mb", Bytes{kMaxUint64})),
      max_non_split_rounding(mebibytes_or(settings, "max_non_split_rounding_mb", large_segment)),
      reservation(reservation_for(settings, capacity)) {
    if (std::min(max_split, max_non_split_rounding) < large_segment) {
        throw InputError(fmt::format("caching parameter {} must be at least large_segment_size_mb, which is {}",
                                     max_split < large_segment ? "max_split_size_mb" : "max_non_split_rounding_mb",
                                     settings.count("large_segment_size_mb")));
    }
    const bool collects = settings.is_set("garbage_collection_threshold");
    const double threshold = settings.fraction("garbage_collection_threshold");
    if (collects && (threshold == 0 || threshold == 1)) {
        throw InputError("caching parameter garbage_collection_threshold must be above 0 and below 1");
    }
    if (const double fraction = settings.fraction("per_process_memory_fraction");
        fraction < 1 && capacity != kUnknownCapacity) {
        limit = share_of(capacity, fraction);
        collection_threshold = collects ? std::optional{share_of(*limit, threshold)} : std::nullopt;
    }
    if (settings.is_set("collection_start")) {
        collection_threshold = settings.size("collection_start");
    }
    if (platform_of(settings) == Platform::Xpu) {
        rounding = {};
        max_split = Bytes{kMaxUint64};
        collection_threshold.reset();
    } else if (platform_of(settings) == Platform::Ascend) {
        rounding.padding = torch::kAscendPadding;
    }
}

std::vector<Parameter> parameters() {
    const std::vector<std::string_view> python_flag{"False", "True"};
    return {{.name = "expandable_segments",
             .kind = Kind::Flag,
             .default_value = "False",
             .help = "grow one segment for each stream, page by page",
             .choices = python_flag,
             .tunable = true,
             .fuzzable = true},
            {.name = "max_split_size_mb",
             .kind = Kind::Count,
             .default_value = "none",
             .help = "blocks of this many MiB or more are not split",
             .unset = "none",
             .min = 1,
             .max = kMostMebibytes,
             .tunable = true,
             .fuzzable = true,
             .samples = {"32", "64", "128", "512"}},
            {.name = "max_non_split_rounding_mb",
             .kind = Kind::Count,
             .default_value = "default",
             .help = "such a block serves requests less than this much smaller; by default the large segment size",
             .unset = "default",
             .min = 1,
             .max = kMostMebibytes,
             .tunable = true,
             .fuzzable = true,
             .samples = {"32", "64", "512"}},
            {.name = "large_segment_size_mb",
             .kind = Kind::Count,
             .default_value = "20",
             .help = "the segment for requests of 1 to 10 MiB, and the large page",
             .min = 11,
             .max = kMostMebibytes,
             .tunable = true,
             .fuzzable = true,
             .samples = {"11", "16", "32"}},
            {.name = "roundup_power2_divisions",
             .kind = Kind::Text,
             .default_value = "0",
             .help = "round requests to this many steps between powers of two",
             .choices = {"a power of two", "[256:1,512:2,>:8]"},
             .respell = [](std::string_view text) { return torch::Rounding::parse(text).text(); },
             .tunable = true,
             .fuzzable = true,
             .samples = {"2", "4", "8", "[4:1,16:2,>:8]"}},
            {.name = "garbage_collection_threshold",
             .kind = Kind::Fraction,
             .default_value = "none",
             .help = "release old idle segments above this share of the memory fraction",
             .unset = "none",
             .tunable = true,
             .fuzzable = true},
            {.name = "per_process_memory_fraction",
             .kind = Kind::Fraction,
             .default_value = "1",
             .help = "a ceiling, as a share of the capacity",
             .fuzzable = true},
            {.name = "expandable_segments_reserve",
             .kind = Kind::Text,
             .default_value = "default",
             .help = "the addresses of an expandable segment; by default 9/8 of the capacity",
             .choices = {"a share of the capacity", "40G"},
             .unset = "default",
             .respell = [](std::string_view text) { return std::string(text); }},
            {.name = "expandable_private_pools",
             .kind = Kind::Flag,
             .default_value = "True",
             .help = "not PyTorch's key: False is its behaviour of early 2024",
             .choices = python_flag,
             .fuzzable = true},
            {.name = "collection_start",
             .default_value = "default",
             .help = "not PyTorch's key: collect garbage above this size, in place of the threshold's share",
             .unset = "default"},
            {.name = "tie",
             .kind = Kind::Choice,
             .default_value = "address",
             .help = "not PyTorch's key: among equal blocks take the lowest, or the one in the oldest segment",
             .choices = {"address", "age"},
             .fuzzable = true},
            {.name = "platform",
             .kind = Kind::Choice,
             .default_value = "cuda",
             .help = "not PyTorch's key: whose allocator it is; cuda stands for ROCm too",
             .choices = {"cuda", "xpu", "ascend"},
             .is_rare = true}};
}

std::vector<std::string> review(const Settings& settings, Bytes capacity) {
    const Options options(settings, capacity);
    std::vector<std::string> warnings;
    const bool has_fraction = settings.fraction("per_process_memory_fraction") < 1;
    for (const std::string_view key : kKeysThatXpuLacks) {
        if (!has_key(platform_of(settings), key) && settings.is_set(key) && settings.text(key) != "0") {
            warnings.push_back(fmt::format("{} does nothing on XPU, whose allocator lacks it", key));
        }
    }
    if (settings.is_set("garbage_collection_threshold") && !has_fraction && !settings.is_set("collection_start")) {
        warnings.emplace_back("garbage_collection_threshold does nothing without a memory fraction, in PyTorch as "
                              "here; add per_process_memory_fraction, such as 0.95");
    } else if (settings.is_set("garbage_collection_threshold") && options.is_expandable) {
        warnings.emplace_back(
            "garbage_collection_threshold does nothing with expandable_segments, which it never unmaps");
    }
    if (has_fraction && !options.limit) {
        warnings.emplace_back(
            "per_process_memory_fraction does nothing while the device's size is unknown; give --capacity");
    }
    if (settings.is_set("max_non_split_rounding_mb") && !settings.is_set("max_split_size_mb")) {
        warnings.emplace_back("max_non_split_rounding_mb does nothing without max_split_size_mb");
    }
    if (settings.is_set("expandable_segments_reserve") && !options.is_expandable) {
        warnings.emplace_back("expandable_segments_reserve does nothing without expandable_segments");
    } else if (settings.is_set("expandable_segments_reserve") && !options.reservation) {
        warnings.emplace_back(
            "expandable_segments_reserve does nothing while the device's size is unknown; give --capacity");
    }
    if (std::ranges::max(options.rounding.divisions) == 1) {
        warnings.emplace_back("roundup_power2_divisions does nothing with 1 division; give 2 or more");
    }
    return warnings;
}

std::string translate(std::string_view spec, std::vector<std::string>& warnings) {
    std::string plain = "caching:";
    for (const std::string_view item : spec_items(spec)) {
        const std::size_t separator = item.find_first_of("=:");
        const std::string_view key = spec_key(item);
        const std::string_view value = separator == std::string_view::npos ? "" : trim(item.substr(separator + 1));
        if (key == "backend" && value != "native") {
            throw InputError(fmt::format(
                "backend {} is not the caching allocator, which is backend:native, and is not modelled; leave it out",
                in_quotes(value)));
        }
        if (const std::string_view reason = reason_to_drop(key, value); !reason.empty()) {
            warnings.push_back(fmt::format("{} does nothing here: {}", printable(key), reason));
        } else if (key != "backend") {
            plain += separator == std::string_view::npos ? fmt::format("{},", key) : fmt::format("{}={},", key, value);
        }
    }
    return plain;
}

std::string_view conf_items(std::string_view conf) {
    const auto unquoted = [](std::string_view text) {
        text = trim(text);
        const bool is_quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
        return is_quoted ? trim(text.substr(1, text.size() - 2)) : text;
    };
    conf = unquoted(conf);
    const std::size_t variable = conf.find('=', conf.find("ALLOC_CONF"));
    return variable == std::string_view::npos ? conf : unquoted(conf.substr(variable + 1));
}

} // namespace allocsim::caching
