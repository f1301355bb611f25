#include "tests/support/traces.hpp"

#include "tests/support/formats.hpp"
#include "tests/support/memory_source.hpp"
#include "traces/formats/registry.hpp"

#include <fmt/format.h>

#include <map>
#include <sstream>

namespace allocsim::test {
namespace {

std::string frontier_json(std::string_view pairs) {
    std::string text = "[[";
    for (const char c : pairs) {
        text += c == ',' ? std::string("],[") : std::string(1, c == ':' ? ',' : c);
    }
    return text + "]]";
}

std::string event_json(const std::string& event) {
    const std::map<std::string, std::vector<std::string>> positional{{"alloc", {"id", "size"}},
                                                                     {"free", {"id"}},
                                                                     {"signal", {"queue", "value"}},
                                                                     {"wait", {"queue", "on", "value"}},
                                                                     {"trim", {}}};
    std::istringstream words(event);
    std::string op;
    words >> op;
    std::string text = fmt::format(R"({{"op":"{}")", op);
    std::string word;
    for (const std::string& key : positional.at(op)) {
        words >> word;
        text += fmt::format(R"(,"{}":{})", key, key == "id" ? json_string(word) : word);
    }
    while (words >> word) {
        const std::string key = word.substr(0, word.find('='));
        const std::string value = word.substr(key.size() + 1);
        text += fmt::format(R"(,"{}":{})", key, key == "after" ? frontier_json(value) : value);
    }
    return text + "}\n";
}

class PlacementList final : public RunObserver {
public:
    Flow take(const RunChunk& chunk) override {
        for (const Placement& placement : chunk.placements) {
            if (placement.status == Status::Ok) {
                text += fmt::format("{}:{}+{} ", raw(placement.handle.segment), raw(placement.offset),
                                    raw(placement.length));
            } else {
                text += placement.status == Status::Rejected ? "rejected " : "oom ";
            }
        }
        return Flow::Continue;
    }

    std::string text;
};

} // namespace

LoadedTrace read_lines(std::string_view jsonl) {
    Input input = input_from(jsonl);
    LoadedTrace loaded = std::move(format_named("jsonl").read(input, {}).traces.front());
    loaded.format = "jsonl";
    return loaded;
}

Trace sketch(std::string_view shorthand) {
    std::istringstream events{std::string(shorthand)};
    std::string jsonl;
    for (std::string event; std::getline(events, event, ';');) {
        jsonl += trim(event).empty() ? "" : event_json(event);
    }
    return read_lines(jsonl).trace;
}

ReplayOptions with_capacity(Bytes capacity) { return {.device = {.capacity = capacity}}; }

Outcome run(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options) {
    PlacementList placements;
    Report report = replay(trace, strategy, options, {&placements});
    return {std::move(report), std::string(trim(placements.text))};
}

Outcome run(std::string_view shorthand, std::string_view strategy, const ReplayOptions& options) {
    return run(sketch(shorthand), StrategyChoice(strategy), options);
}

} // namespace allocsim::test
