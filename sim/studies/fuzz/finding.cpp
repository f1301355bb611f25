#include "sim/studies/fuzz/finding.hpp"

#include "sim/render/escape.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
#include "traces/io/string_output.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::vector<std::string> replay_args(const StrategyChoice& strategy, const Trial& trial, Bytes baseline) {
    std::vector<std::string> args{"-s", trial.applied_to(strategy).as_written()};
    const auto add_if = [&](bool applies, std::initializer_list<std::string> words) {
        if (applies) {
            args.insert(args.end(), words);
        }
    };
    add_if(trial.device.capacity != kUnknownCapacity,
           {"--capacity", std::to_string(raw(trial.device.capacity + baseline))});
    add_if(trial.device.page_size > 1_B, {"--page-size", std::to_string(raw(trial.device.page_size))});
    add_if(trial.device.address_order == AddressOrder::Rising, {"--address-order", "rising"});
    add_if(trial.engine.reuse == Reuse::Immediate, {"--reuse", "immediate"});
    add_if(!trial.engine.stalls, {"--no-stall"});
    add_if(trial.retire_lag.has_value(),
           {"--retire-lag", fmt::format("{}ns", raw(trial.retire_lag.value_or(Nanos{})))});
    return args;
}

} // namespace

Finding::Finding(const Target& target, const Counterexample& example, const Trace* source)
    : failure(example.failure), trace(trace_of(example.trial.draft, source)),
      args(replay_args(target.strategy, example.trial, trace.header.baseline)) {
    if (target.against) {
        against_args = replay_args(*target.against, example.trial, trace.header.baseline);
    }
    // So that the file alone says most of it. A trace never names a plugin, since none would be loaded.
    trace.header.allocator = target.strategy.info().is_plugin ? "" : args[1];
    const Bytes capacity = example.trial.device.capacity;
    trace.header.capacity = capacity != kUnknownCapacity ? std::optional{capacity} : std::nullopt;
}

std::string Finding::replay_command(std::string_view file, bool of_reference) const {
    return replay_command_line(file, of_reference ? against_args : args);
}

std::string replay_command_line(std::string_view file, std::span<const std::string> args) {
    std::string command = "allocsim replay " + shell_word(file);
    for (const std::string& word : args) {
        command += ' ' + shell_word(word);
    }
    return command;
}

std::string jsonl_text(const Trace& trace) {
    StringOutput output;
    write_jsonl(trace, output, {});
    return std::move(output.text);
}

std::vector<std::string> event_lines(const Trace& trace) {
    const std::string text = jsonl_text(trace);
    std::vector<std::string> lines;
    for (std::size_t start = text.find('\n') + 1; start < text.size(); start += lines.back().size() + 1) {
        lines.push_back(text.substr(start, text.find('\n', start) - start));
    }
    return lines;
}

} // namespace allocsim
