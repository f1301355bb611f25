#include "sim/render/text/reproduction.hpp"

#include "sim/render/escape.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
#include "traces/io/output.hpp"

#include <fmt/format.h>

namespace allocsim {

std::vector<std::string> replay_args(const Finding& finding, const StrategyChoice& strategy) {
    const Trial& trial = finding.trial;
    std::vector<std::string> args{"-s", strategy.as_written()};
    const auto add_if = [&](bool applies, std::initializer_list<std::string> words) {
        if (applies) {
            args.insert(args.end(), words);
        }
    };
    add_if(trial.device.capacity != kUnknownCapacity,
           {"--capacity", std::to_string(raw(trial.device.capacity + finding.trace.header.baseline))});
    add_if(trial.device.page_size > 1_B, {"--page-size", std::to_string(raw(trial.device.page_size))});
    add_if(trial.device.address_order == AddressOrder::Rising, {"--address-order", "rising"});
    add_if(trial.engine.reuse == Reuse::Immediate, {"--reuse", "immediate"});
    add_if(!trial.engine.stalls, {"--no-stall"});
    add_if(trial.retire_lag.has_value(),
           {"--retire-lag", fmt::format("{}ns", raw(trial.retire_lag.value_or(Nanos{})))});
    return args;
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
