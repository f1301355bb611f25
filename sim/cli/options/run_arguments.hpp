#pragma once

#include "sim/cli/options/option_values.hpp"
#include "sim/cli/options/trace_argument.hpp"
#include "sim/studies/shared/experiment.hpp"

namespace allocsim {

enum class Heaps : bool { ModelOnly, Any };

/// The arguments of every command that replays a trace.
class RunArguments {
public:
    /// With the command's own options after the trace.
    std::vector<Option> options(const std::vector<Option>& own, Heaps heaps = Heaps::Any);

    Option more_traces() { return trace_.more_option(); }

    [[nodiscard]] const TraceArgument& trace() const { return trace_; }
    [[nodiscard]] bool wants_json() const { return json_; }

    /// Explanations take time, so they are only for an output that shows them. Throws InputError.
    [[nodiscard]] RunConditions conditions(bool explains) const;

private:
    Heaps heaps_ = Heaps::Any;

    TraceArgument trace_;
    OptionText capacity_;
    OptionText page_size_;
    OptionText address_order_;
    OptionText costs_;
    OptionText reuse_;
    OptionText retire_lag_;
    OptionText backend_;
    OptionText jobs_;
    bool touch_ = false;
    bool no_stall_ = false;
    bool no_verify_ = false;
    bool json_ = false;
};

} // namespace allocsim
