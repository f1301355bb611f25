#include "strategies/plugin/loader.hpp"

#include "strategies/plugin/plugin_strategy.hpp"
#include "strategies/plugin/running_plugin.hpp"
#include "strategies/plugin/sanitizer_runtimes.hpp"
#include "traces/base/errors.hpp"
#include "traces/base/host_shortage.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::string_view kPluginName = "plugin";

std::string_view or_empty(const char* text) { return text != nullptr ? text : ""; }

/// The library stays loaded, since threads or exit handlers of its own may outlast every heap.
const allocsim_plugin& open_library(const std::string& path) {
    require_sanitizer_runtimes(path);
    const RunningPlugin running(path);
    // Without a slash, dlopen would search the system's folders instead of the current one.
    void* library = dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        check_host_memory();
        throw InputError(fmt::format("cannot load it: {}; check the path, and build it with -shared -fPIC",
                                     printable(or_empty(dlerror()))));
    }
    const auto entry = reinterpret_cast<decltype(&allocsim_plugin_entry)>(dlsym(library, "allocsim_plugin_entry"));
    if (entry == nullptr) {
        throw InputError(
            "it has no symbol allocsim_plugin_entry; include <allocsim/plugin.h> and define that function");
    }
    const allocsim_plugin* plugin = entry();
    if (plugin == nullptr) {
        throw InputError("its allocsim_plugin_entry returned NULL");
    }
    if (plugin->version == 0 || plugin->version > ALLOCSIM_PLUGIN_VERSION) {
        throw InputError(
            fmt::format("it is of plugin version {}, and this program loads versions 1 to {}; set .version to "
                        "ALLOCSIM_PLUGIN_VERSION and build it with this release's header, or upgrade allocsim",
                        plugin->version, ALLOCSIM_PLUGIN_VERSION));
    }
    return *plugin;
}

void check_description(const allocsim_plugin& plugin) {
    for (const auto& [name, is_there] :
         {std::pair{"create", plugin.create != nullptr}, std::pair{"destroy", plugin.destroy != nullptr},
          std::pair{"allocate", plugin.allocate != nullptr}, std::pair{"deallocate", plugin.deallocate != nullptr},
          std::pair{"parameters", plugin.parameters != nullptr || plugin.parameter_count == 0}}) {
        if (!is_there) {
            throw InputError(fmt::format("its .{} is NULL; set it", name));
        }
    }
    if (number_in(plugin.understands) > ALLOCSIM_UNDERSTANDS_FRONTIERS) {
        throw InputError("its .understands is none of the ALLOCSIM_UNDERSTANDS values");
    }
}

std::string as_written(std::string_view text) { return std::string(text); }

Parameter declared_parameter(const allocsim_parameter& declared, const std::vector<Parameter>& earlier) {
    const std::string_view name = or_empty(declared.name);
    if (name.empty() || name.find_first_of(",=:[] ") != std::string_view::npos ||
        number_in(declared.kind) > ALLOCSIM_TEXT || declared.default_value == nullptr ||
        std::ranges::count(earlier, name, &Parameter::name) > 0) {
        throw InputError(
            fmt::format("its parameter {} needs a name of its own without punctuation, a kind and a default_value",
                        in_quotes(name)));
    }
    static_assert(ALLOCSIM_TEXT == raw(Parameter::Kind::Text));
    Parameter parameter{.name = name,
                        .kind = static_cast<Parameter::Kind>(declared.kind),
                        .default_value = declared.default_value,
                        .help = or_empty(declared.help),
                        .respell = as_written,
                        .min = declared.min,
                        .max = declared.max == 0 ? kMaxUint64 : declared.max,
                        .power_of_two = (declared.flags & ALLOCSIM_POWER_OF_TWO) != 0,
                        .tunable = (declared.flags & ALLOCSIM_TUNABLE) != 0,
                        .fuzzable = (declared.flags & ALLOCSIM_FUZZABLE) != 0};
    if (declared.kind == ALLOCSIM_CHOICE) {
        parameter.choices = split_at(or_empty(declared.choices), '|');
    }
    return parameter;
}

StrategyInfo describe_plugin(const allocsim_plugin& plugin) {
    check_description(plugin);
    StrategyInfo info{
        .name = kPluginName,
        .models = "your own allocator",
        .summary = or_empty(plugin.summary),
        .parameters = {{.name = "path",
                        .kind = Parameter::Kind::Text,
                        .default_value = "",
                        .help = "the shared library",
                        .respell = as_written}},
        .create = [&plugin](const StrategyContext& context) { return make_plugin_strategy(plugin, context); },
        .is_plugin = true,
        .is_thread_safe = (plugin.flags & ALLOCSIM_THREAD_SAFE) != 0,
        .is_linear = (plugin.flags & ALLOCSIM_LINEAR) != 0,
        .largest_capacity = largest_capacity_of(plugin)};
    for (const allocsim_parameter& declared : std::span(plugin.parameters, plugin.parameter_count)) {
        info.parameters.push_back(declared_parameter(declared, info.parameters));
    }
    at_place("the default of one of its parameters",
             [&] { static_cast<void>(Settings(kPluginName, info.parameters)); });
    return info;
}

std::string library_path(std::string_view spec) {
    for (const std::string_view item : spec_items(spec)) {
        if (const std::size_t equals = item.find('='); spec_key(item) == "path" && equals < item.size() - 1) {
            return std::string(trim(item.substr(equals + 1)));
        }
    }
    throw InputError("plugin needs the path of a shared library; write it like plugin:path=./libmine.so");
}

} // namespace

StrategyChoice choose_strategy(std::string_view spec) {
    std::vector<std::string_view> names;
    std::ranges::transform(all_strategies(), std::back_inserter(names), &StrategyInfo::name);
    names.push_back(kPluginName);
    if (names[choose("strategy", spec_name(spec), names)] != kPluginName) {
        return StrategyChoice(spec);
    }
    const std::string path = library_path(spec);
    StrategyInfo info = at_place("plugin " + printable(path), [&] { return describe_plugin(open_library(path)); });
    return {std::make_shared<const StrategyInfo>(std::move(info)), spec};
}

std::vector<StrategyChoice> choose_strategies(const std::vector<std::string>& specs) {
    std::vector<StrategyChoice> choices;
    std::ranges::transform(specs, std::back_inserter(choices), choose_strategy);
    return choices;
}

} // namespace allocsim
