#include "sim/studies/shared/measurement.hpp"

#include "sim/analysis/granted_bytes.hpp"
#include "traces/base/errors.hpp"
#include "traces/model/fatal_failure.hpp"

namespace allocsim {
namespace {

class Meter final : public RunObserver {
public:
    Meter(const Trace& trace, GiveUp give_up, AtFailure at_failure)
        : trace_(trace), give_up_(std::move(give_up)), at_failure_(at_failure), survived_(trace) {}

    [[nodiscard]] const Measurement& result() const { return result_; }

    void start(const RunStart& start) override { start_ = start; }

    Flow take(const RunChunk& chunk) override {
        result_.events = chunk.end_event;
        for (const Note& note : chunk.notes) {
            take_note(note);
        }
        if (start_.traits.is_fixed_range) {
            take_grants(chunk.placements);
        }
        if (has_failure(chunk)) {
            result_.ending = Ending::Failed;
        } else if (give_up_ && give_up_(result_.expense)) {
            result_.ending = Ending::GivenUp;
        }
        const bool goes_on =
            result_.ending == Ending::Served || (result_.ending == Ending::Failed && at_failure_ == AtFailure::GoOn);
        return goes_on ? Flow::Continue : Flow::Stop;
    }

private:
    void take_note(const Note& note) {
        Expense& expense = result_.expense;
        if (const auto* stall = std::get_if<Stall>(&note.what)) {
            expense.time = saturating_add(expense.time, stall->duration);
        } else if (const auto* call = std::get_if<DeviceCall>(&note.what)) {
            expense.time = saturating_add(expense.time, call->duration);
            if (start_.traits.is_fixed_range) {
                result_.once = saturating_add(result_.once, call->duration);
            } else {
                take_call(*call);
            }
        }
    }

    void take_call(const DeviceCall& call) {
        const Bytes held = call.segment.is_mappable ? call.size : call.size + padding_for(call.size, start_.page_size);
        if (call.kind == CallKind::Reserve || call.kind == CallKind::Map) {
            reserved_ += held;
            const Bytes new_height = saturating_sub(reserved_, result_.expense.footprint);
            result_.once = saturating_add(result_.once, Nanos{saturate(Uint128{raw(call.duration)} * raw(new_height) /
                                                                       raw(std::max(held, 1_B)))});
            result_.expense.footprint = std::max(result_.expense.footprint, reserved_);
        } else if (call.kind == CallKind::Release || call.kind == CallKind::Unmap) {
            reserved_ -= held;
        } else if (call.kind == CallKind::ReserveAddresses && reserved_ == result_.expense.footprint) {
            result_.once = saturating_add(result_.once, call.duration);
        }
    }

    void take_grants(std::span<const Placement> placements) {
        for (const Placement& placement : placements) {
            if (placement.status == Status::Ok) {
                granted_.add(Extent::at(placement.handle.segment, placement.offset, placement.length));
            }
        }
        result_.expense.footprint = granted_.total();
    }

    [[nodiscard]] bool has_failure(const RunChunk& chunk) {
        if (std::ranges::all_of(chunk.placements, [](const Placement& one) { return one.status == Status::Ok; })) {
            return false;
        }
        auto placement = chunk.placements.begin();
        for (std::size_t index = chunk.first_event; index < chunk.end_event; ++index) {
            if (const Event& event = trace_.events[index]; event.op == Op::Alloc) {
                const Status status = (placement++)->status;
                if (status == Status::Rejected ? event.size() > 0_B
                                               : status != Status::Ok && !survived_.contains(index)) {
                    return true;
                }
            }
        }
        return false;
    }

    const Trace& trace_;
    GiveUp give_up_;
    AtFailure at_failure_;
    SurvivedFailures survived_;
    RunStart start_;
    Bytes reserved_;
    GrantedBytes granted_;
    Measurement result_;
};

} // namespace

Measurement measure(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options,
                    const GiveUp& give_up, AtFailure at_failure) {
    Meter meter(trace, give_up, at_failure);
    try {
        // A plugin could otherwise win by giving the same bytes out twice.
        if (strategy.info().is_plugin && options.verifies) {
            const Report report =
                replay(trace, strategy, {.device = options.device, .engine = options.engine}, {&meter});
            if (report.violation_count() > 0) {
                return {Ending::Failed, meter.result().expense, meter.result().events};
            }
        } else {
            run_on_model(trace, strategy, options, std::array<RunObserver*, 1>{&meter});
        }
    } catch (const InputError& error) {
        return {.ending = Ending::CannotStart, .obstacle = error.what()};
    }
    return meter.result();
}

Report replay_to_failure(const Trace& trace, const StrategyChoice& strategy, const ReplayOptions& options) {
    Meter meter(trace, {}, AtFailure::Stop);
    return replay(trace, strategy,
                  {.device = options.device, .engine = options.engine, .verifies = false, .course = options.course},
                  {&meter});
}

} // namespace allocsim
