#include "sim/cli/options/command.hpp"

namespace allocsim {

Option::Kind Option::kind() const {
    if (std::holds_alternative<bool*>(target)) {
        return Kind::Flag;
    }
    if (std::holds_alternative<OutputArgument*>(target)) {
        return Kind::Output;
    }
    if (value_name.empty() || value_name == "FILE") {
        return Kind::Input;
    }
    if (value_name == "FOLDER") {
        return Kind::Folder;
    }
    if (value_name == "SPEC") {
        return Kind::Strategy;
    }
    return value_name == "WORKLOAD" ? Kind::Workload : Kind::Text;
}

Option json_option(bool& flag) { return {"--json", "", "Print one JSON object instead of text", &flag}; }

Option html_option(OutputArgument& page) {
    return {"--html", "FILE", "Also write a page with pictures, which needs no network", &page};
}

std::vector<Usage> usages_of(std::span<const std::unique_ptr<Command>> commands) {
    std::vector<Usage> usages;
    usages.reserve(commands.size());
    for (const std::unique_ptr<Command>& command : commands) {
        usages.push_back(command->usage());
    }
    return usages;
}

} // namespace allocsim
