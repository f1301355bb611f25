#include "tests/naive_model/analysis.hpp"

#include "tests/naive_model/memory.hpp"

namespace allocsim::test::model {
namespace {

class Analysis {
public:
    Analysis(const Scenario& scenario, bool is_fixed_range, Number ceiling)
        : scenario_(scenario), ceiling_(ceiling),
          footprint_(is_fixed_range ? &Memory::Cell::was_granted : &Memory::Cell::is_held) {}

    Findings run(const std::vector<Record>& records) {
        for (const Record& record : records) {
            event_ = record.event;
            std::visit([this](const auto& what) { take(what); }, record.what);
        }
        return {metrics_, faults_};
    }

private:
    void take(const Freed& freed) { memory_.free(freed); }
    void take(const Signalled& signalled) { progress_.signal(signalled.point); }

    void take(const Waited& waited) {
        progress_.wait(waited.queue, waited.point);
        metrics_.queue_waits += waited.is_imposed ? 1 : 0;
    }

    void take(const Stalled& stalled) {
        ++metrics_.stalls;
        metrics_.stall_time += Nanos{stalled.duration};
    }

    void take(const Called& call) {
        ++metrics_.call_counts.at(raw(call.kind));
        const CallCost cost = Costs{}.calls.at(raw(call.kind));
        metrics_.driver_time += cost.base + Nanos{raw(cost.per_mib) * call.span.length / raw(1_MiB)};
        if (call.kind == CallKind::Reserve || call.kind == CallKind::Map) {
            memory_.acquire(call.span, scenario_.page_size);
            metrics_.peak_reserved = std::max(metrics_.peak_reserved, memory_.count(&Memory::Cell::is_held));
            consider_moment();
        } else if (call.kind != CallKind::ReserveAddresses) {
            if (call.kind == CallKind::Unmap) {
                memory_.unmap(call.span);
            } else {
                memory_.release(call.span.segment);
            }
            for (const Number block : memory_.live_blocks_in(call.span)) {
                report_out_of_bounds(block);
            }
        }
    }

    void take(const Answered& answered) {
        if (answered.answer.status == Status::Ok) {
            verify(answered.request, answered.answer.span);
            memory_.grant(answered);
            metrics_.peak_requested = std::max(metrics_.peak_requested, memory_.requested());
            metrics_.peak_allocated = std::max(metrics_.peak_allocated, memory_.allocated());
            consider_moment();
        } else if (answered.answer.status == Status::Rejected) {
            ++metrics_.rejected;
            metrics_.rejected_empty += answered.request.size == 0 ? 1 : 0;
        } else if (++metrics_.oom == 1) {
            const Breakdown held = memory_.break_down(&Memory::Cell::is_held, progress_);
            metrics_.first_oom = {.event = event_,
                                  .block = BlockId{static_cast<std::uint32_t>(answered.request.block)},
                                  .size = Bytes{answered.request.size},
                                  .held = held,
                                  .cause = cause_of(answered, held)};
        }
    }

    [[nodiscard]] OomCause cause_of(const Answered& refusal, const Breakdown& held) const {
        const bool has_ceiling = ceiling_ > 0 && ceiling_ < scenario_.capacity;
        const Bytes capacity{has_ceiling ? ceiling_ : scenario_.capacity};
        const Bytes wanted = held.requested + Bytes{refusal.request.size};
        if (refusal.answer.status == Status::OverLimit && !has_ceiling &&
            held.total + Bytes{refusal.request.size} <= capacity) {
            return OomCause::Refused;
        }
        if (wanted > capacity) {
            return OomCause::Capacity;
        }
        if (wanted + held.rounding > capacity) {
            return OomCause::Rounding;
        }
        return wanted + held.rounding + held.pending > capacity ? OomCause::Pending : OomCause::Fragmentation;
    }

    void consider_moment() {
        const std::pair now{memory_.count(footprint_), memory_.requested()};
        const std::pair best{metrics_.peak_footprint, metrics_.at_peak.requested};
        if (now > best || (now == best && event_ == metrics_.peak_event)) {
            metrics_.peak_footprint = now.first;
            metrics_.peak_event = event_;
            metrics_.at_peak = memory_.break_down(footprint_, progress_);
        }
    }

    void verify(const Step& request, Span span) {
        const auto report_if = [&](bool is_wrong, ViolationKind kind, const std::set<Number>& others) {
            if (is_wrong) {
                faults_[{event_, request.block, kind}] = others;
            }
        };
        const std::set<Number> overlapped = memory_.live_blocks_in(span);
        const std::set<Number> unsafe = memory_.unsafe_blocks_in(span, request.queue, progress_);
        report_if(!overlapped.empty(), ViolationKind::Overlap, overlapped);
        report_if(!unsafe.empty(), ViolationKind::Hazard, unsafe);
        report_if(span.offset % request.align != 0, ViolationKind::Misaligned, {});
        report_if(span.length < request.size, ViolationKind::TooShort, {});
        if (!memory_.is_in_bounds(span)) {
            report_out_of_bounds(request.block);
        }
    }

    void report_out_of_bounds(Number block) {
        if (out_of_bounds_.insert(block).second) {
            faults_[{event_, block, ViolationKind::OutOfBounds}] = {};
        }
    }

    const Scenario& scenario_;
    Number ceiling_;
    Memory::Scope footprint_;
    Number event_ = 0;
    Progress progress_;
    Memory memory_;
    Metrics metrics_;
    std::map<Fault, std::set<Number>> faults_;
    std::set<Number> out_of_bounds_;
};

} // namespace

Findings analyse(const Scenario& scenario, const Log& log, Number ceiling) {
    return Analysis(scenario, log.is_fixed_range, ceiling).run(log.records);
}

} // namespace allocsim::test::model
