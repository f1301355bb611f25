#include "tests/naive_model/scenario.hpp"

#include "traces/model/retire_lag.hpp"
#include "traces/model/trace_builder.hpp"

#include <fmt/format.h>

#include <map>

namespace allocsim::test::model {
namespace {

class StepSource {
public:
    StepSource(Choices& choices, Number capacity)
        : choices_(choices), capacity_(capacity), queues_(1 + choices.below(kQueues)),
          largest_usual_size_(capacity / choices.among<Number>({4, 8, 16, 2})) {}

    Step next() {
        Step step = untimed();
        time_ += choices_.among<Number>({0, 1, 3, 10});
        step.time = time_;
        step.event = events_++;
        return step;
    }

private:
    Step untimed() {
        const Number kind = choices_.below(20);
        if (kind < 8 || (kind < 15 && live_.empty())) {
            return alloc();
        }
        if (kind < 15) {
            return free();
        }
        if (kind < 18) {
            return {.op = Op::Signal, .point = near_submitted_work()};
        }
        if (kind < 19) {
            return {.op = Op::Wait, .queue = queue(), .point = near_submitted_work()};
        }
        return {.op = choices_.one_in(3) ? Op::Mark : Op::Trim};
    }

    Step alloc() {
        Step step{.op = Op::Alloc, .queue = queue(), .block = blocks_++, .size = size()};
        if (choices_.one_in(3)) {
            step.align = choices_.among<Number>({4, 16, 2, 8, 3, 32, 12, 64, 128});
            step.size = choices_.one_in(3) ? step.size : rounded_up(step.size, step.align);
        }
        step.failed = choices_.one_in(16);
        if (!step.failed) {
            live_.push_back(step);
        }
        return step;
    }

    Number size() {
        switch (choices_.below(12)) {
        case 11:
            return 0;
        case 10:
            return 1 + choices_.below(capacity_ + 32);
        case 9:
        case 8:
        case 7:
            // Repeated sizes make exact fits, ties and cache hits.
            return choices_.among<Number>({16, 32, 64, 48});
        default:
            return 1 + choices_.below(largest_usual_size_);
        }
    }

    Step free() {
        const auto chosen = live_.begin() + static_cast<std::ptrdiff_t>(choices_.below(live_.size()));
        Step step{.op = Op::Free, .queue = choices_.one_in(4) ? queue() : chosen->queue, .block = chosen->block};
        live_.erase(chosen);
        for (auto entries = choices_.among<Number>({0, 1, 1, 0, 2, 3}); entries > 0; --entries) {
            const Number on = queue();
            submitted_.at(on) += choices_.among<Number>({1, 0, 2});
            step.after.push_back({on, choices_.one_in(8) ? choices_.below(submitted_.at(on) + 1) : submitted_.at(on)});
        }
        return step;
    }

    /// May lag behind an earlier signal, or run ahead of every free so far.
    Point near_submitted_work() {
        const Number on = queue();
        const Number ahead = submitted_.at(on) + choices_.among<Number>({0, 0, 0, 1, 4});
        return {on, ahead - std::min(ahead, choices_.among<Number>({0, 0, 0, 1, 3}))};
    }

    Number queue() { return choices_.below(queues_); }

    Choices& choices_;
    Number capacity_;
    Number queues_;
    Number largest_usual_size_;
    Number time_ = 0;
    Number events_ = 0;
    Number blocks_ = 0;
    std::vector<Step> live_;
    std::array<Number, kQueues> submitted_{};
};

std::string describe(const Step& step) {
    std::string text(kOpNames.at(raw(step.op)));
    if (step.op == Op::Alloc) {
        text += fmt::format(" b{} {} align={} queue={}{}", step.block, step.size, step.align, step.queue,
                            step.failed ? " failed=true" : "");
    } else if (step.op == Op::Free) {
        text += fmt::format(" b{} queue={}", step.block, step.queue);
        const char* separator = " after=";
        for (const Point& point : step.after) {
            text += fmt::format("{}{}:{}", std::exchange(separator, ","), point.timeline, point.value);
        }
    } else if (step.op == Op::Signal) {
        text += fmt::format(" {} {}", step.point.timeline, step.point.value);
    } else if (step.op == Op::Wait) {
        text += fmt::format(" {} {} {}", step.queue, step.point.timeline, step.point.value);
    }
    return step.time == 0 ? text : text + fmt::format(" t={}", step.time);
}

} // namespace

Scenario any_options(Choices& choices) {
    Scenario scenario;
    scenario.page_size = choices.among<Number>({1, 1, 16, 64, 24});
    scenario.capacity = rounded_up(choices.among<Number>({256, 512, 512, 1024, 2304}), scenario.page_size);
    scenario.capacity += choices.one_in(2) ? choices.below(200) : 0;
    scenario.stalls = !choices.one_in(3);
    scenario.reuse = choices.one_in(4) ? Reuse::Immediate : Reuse::Safe;
    if (choices.one_in(3)) {
        scenario.retire_lag = choices.among<Number>({1, 4, 20, 1000, 0});
    }
    return scenario;
}

std::vector<Step> any_steps(Choices& choices, Number capacity) {
    StepSource source(choices, capacity);
    std::vector<Step> steps{source.next()};
    while (choices.has_more()) {
        steps.push_back(source.next());
    }
    return steps;
}

Trace product_trace(const Scenario& scenario) {
    TraceBuilder builder;
    // In this order the product's dense numbers are the model's.
    for (Number queue = 0; queue < kQueues; ++queue) {
        builder.queue(queue);
    }
    const auto entry = [&](Point point) {
        return FrontierEntry{builder.queue(point.timeline), QueueValue{point.value}};
    };
    std::map<Number, Slot> slots;
    for (const Step& step : scenario.steps) {
        builder.advance_to(Nanos{step.time});
        const QueueId queue = builder.queue(step.queue);
        if (step.op == Op::Alloc) {
            slots[step.block] = builder.alloc({.name = {.value = step.block},
                                               .size = Bytes{step.size},
                                               .queue = queue,
                                               .detail = {.align = Bytes{step.align}},
                                               .failed = step.failed});
        } else if (step.op == Op::Free) {
            std::vector<FrontierEntry> after(step.after.size());
            std::ranges::transform(step.after, after.begin(), entry);
            builder.free(slots.at(step.block), queue, after);
        } else if (step.op == Op::Signal) {
            builder.signal(builder.queue(step.point.timeline), QueueValue{step.point.value});
        } else if (step.op == Op::Wait) {
            builder.wait(queue, entry(step.point));
        } else if (step.op == Op::Mark) {
            builder.mark("mark");
        } else {
            builder.trim();
        }
    }
    const Trace trace = std::move(builder).finish();
    return scenario.retire_lag ? with_retire_lag(trace, Nanos{*scenario.retire_lag}) : trace;
}

ReplayOptions product_options(const Scenario& scenario) {
    return {.device = {.capacity = Bytes{scenario.capacity}, .page_size = Bytes{scenario.page_size}},
            .engine = {.reuse = scenario.reuse, .stalls = scenario.stalls}};
}

std::string describe(const Scenario& scenario) {
    std::string text =
        fmt::format("--capacity {} --page-size {}{}{}{}\n", scenario.capacity, scenario.page_size,
                    scenario.stalls ? "" : " --no-stall", scenario.reuse == Reuse::Safe ? "" : " --reuse immediate",
                    scenario.retire_lag ? fmt::format(" --retire-lag {}ns", *scenario.retire_lag) : "");
    for (const Step& step : scenario.steps) {
        text += describe(step) + "; ";
    }
    return text;
}

} // namespace allocsim::test::model
