#include "tests/naive_model/engine.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>

namespace allocsim::test::model {
namespace {

std::vector<Step> with_lag(const std::vector<Step>& steps, Number lag) {
    std::vector<Step> result;
    std::deque<Step> signals;
    std::array<Number, kQueues> frees{};
    const auto add_signals_until = [&](Number time) {
        for (; !signals.empty() && signals.front().time <= time; signals.pop_front()) {
            signals.front().event = result.back().event;
            result.push_back(signals.front());
        }
    };
    for (Step step : steps) {
        add_signals_until(step.time);
        if (step.op == Op::Free && step.after.empty()) {
            step.after = {{kQueues + step.queue, ++frees.at(step.queue)}};
            signals.push_back({.op = Op::Signal, .time = step.time + lag, .point = step.after.front()});
        }
        result.push_back(step);
    }
    add_signals_until(kMaxUint64);
    return result;
}

class Engine final : public Host {
public:
    explicit Engine(const Scenario& scenario)
        : scenario_(scenario),
          steps_(scenario.retire_lag ? with_lag(scenario.steps, *scenario.retire_lag) : scenario.steps) {}

    Log run(const Contender& contender) {
        allocator_ = contender.create(*this, progress_);
        log_.is_fixed_range = allocator_->traits().is_fixed_range;
        for (; position_ < steps_.size(); ++position_) {
            perform(steps_[position_]);
        }
        return log_;
    }

    [[nodiscard]] Number capacity() const override { return scenario_.capacity; }
    [[nodiscard]] Number page_size() const override { return scenario_.page_size; }

    std::optional<Number> reserve(Number size) override {
        const Number charge = rounded_up(size, page_size());
        if (!has_room_for(charge)) {
            return std::nullopt;
        }
        record(Called{CallKind::Reserve, {segments_.size(), 0, size}});
        segments_.push_back({.size = size, .charge = charge});
        return segments_.size() - 1;
    }

    Number reserve_addresses(Number size) override {
        record(Called{CallKind::ReserveAddresses, {segments_.size(), 0, size}});
        segments_.push_back({.size = size, .is_mappable = true});
        return segments_.size() - 1;
    }

    void release(Number segment) override {
        Reservation& released = segments_.at(segment);
        released.charge = 0;
        released.is_released = true;
        record(
            Called{released.is_mappable ? CallKind::ReleaseAddresses : CallKind::Release, {segment, 0, released.size}});
    }

    bool map(Span pages) override {
        if (!has_room_for(pages.length)) {
            return false;
        }
        segments_.at(pages.segment).charge += pages.length;
        record(Called{CallKind::Map, pages});
        return true;
    }

    void unmap(Span pages) override {
        segments_.at(pages.segment).charge -= pages.length;
        record(Called{CallKind::Unmap, pages});
    }

    void impose_wait(Number queue, Point point) override {
        progress_.wait(queue, point);
        record(Waited{queue, point, true});
    }

private:
    struct Reservation {
        Number size = 0;
        Number charge = 0;
        bool is_mappable = false;
        bool is_released = false;
    };

    struct Free {
        Span span;
        Number queue = 0;
        Points after;
        bool is_delivered = false;
    };

    void record(decltype(Record::what) what) { log_.records.push_back({steps_[position_].event, std::move(what)}); }

    [[nodiscard]] bool has_room_for(Number more) const {
        for (const Reservation& segment : segments_) {
            more += segment.charge;
        }
        return more <= capacity();
    }

    void perform(const Step& step) {
        if (step.op == Op::Alloc) {
            allocate(step);
        } else if (step.op == Op::Free && granted_.contains(step.block)) {
            free(step.block, step.queue, step.after);
        } else if (step.op == Op::Signal) {
            signal(step.point);
        } else if (step.op == Op::Wait) {
            progress_.wait(step.queue, step.point);
            record(Waited{step.queue, step.point});
        } else if (step.op == Op::Trim) {
            allocator_->trim();
        }
    }

    void allocate(const Step& request) {
        Answer answer = allocator_->allocate(request.size, request.align, request.queue);
        while (answer.status == Status::OutOfMemory && scenario_.stalls && stall(request)) {
            answer = allocator_->allocate(request.size, request.align, request.queue);
        }
        record(Answered{request, answer});
        if (answer.status == Status::Ok) {
            granted_[request.block] = answer.span;
            if (request.failed) {
                free(request.block, request.queue, {});
            }
        }
    }

    void free(Number block, Number queue, const Points& after) {
        record(Freed{block, after});
        frees_.push_back({granted_.at(block), queue, after});
        deliver_frees();
    }

    void signal(Point point) {
        progress_.signal(point);
        record(Signalled{point});
        deliver_frees();
    }

    void deliver_frees() {
        for (Free& freed : frees_) {
            if (!freed.is_delivered && may_deliver(freed)) {
                freed.is_delivered = true;
                allocator_->free_on(freed.queue, freed.span, freed.after);
            }
        }
    }

    [[nodiscard]] bool may_deliver(const Free& freed) const {
        const Understands understands = allocator_->traits().understands;
        if (scenario_.reuse == Reuse::Immediate || understands == Understands::Frontiers) {
            return true;
        }
        return understands == Understands::StreamOrder ? progress_.is_complete_but_for(freed.queue, freed.after)
                                                       : progress_.is_complete(freed.after);
    }

    /// Returns whether there was a signal to take.
    bool stall(const Step& request) {
        for (std::size_t ahead = position_ + 1; ahead < steps_.size(); ++ahead) {
            const Step& step = steps_[ahead];
            if (step.op == Op::Signal && completes_busy_entry(step.point)) {
                const Number start = std::max(request.time, stalled_until_);
                stalled_until_ = std::max(start, step.time);
                record(Stalled{stalled_until_ - start});
                signal({step.point.timeline, std::min(step.point.value, highest_named(step.point.timeline))});
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] bool completes_busy_entry(Point signal) const {
        const auto is_completed = [&](Point point) {
            return point.timeline == signal.timeline && point.value <= signal.value && !progress_.is_signalled(point);
        };
        return std::ranges::any_of(frees_, [&](const Free& freed) {
            return !segments_.at(freed.span.segment).is_released && std::ranges::any_of(freed.after, is_completed);
        });
    }

    [[nodiscard]] Number highest_named(Number timeline) const {
        Number highest = 0;
        for (const Free& freed : frees_) {
            for (const Point& point : freed.after) {
                highest = std::max(highest, point.timeline == timeline ? point.value : 0);
            }
        }
        return highest;
    }

    const Scenario& scenario_;
    std::vector<Step> steps_;
    std::size_t position_ = 0;
    Number stalled_until_ = 0;
    Progress progress_;
    std::vector<Reservation> segments_;
    std::map<Number, Span> granted_;
    std::vector<Free> frees_;
    Log log_;
    std::unique_ptr<Allocator> allocator_;
};

} // namespace

Log simulate(const Scenario& scenario, const Contender& contender) { return Engine(scenario).run(contender); }

std::string placements_of(const Log& log) {
    std::string text;
    for (const Record& record : log.records) {
        if (const auto* answered = std::get_if<Answered>(&record.what)) {
            const auto& [status, span] = answered->answer;
            text += text.empty() ? "" : " ";
            if (status == Status::Ok) {
                text += fmt::format("{}:{}+{}", span.segment, span.offset, span.length);
            } else {
                text += status == Status::Rejected ? "rejected" : "oom";
            }
        }
    }
    return text;
}

std::string calls_of(const Log& log) {
    std::string text;
    for (const Record& record : log.records) {
        if (const auto* call = std::get_if<Called>(&record.what)) {
            text += fmt::format("{} {}:{}+{} at {}; ", kCallKindNames.at(raw(call->kind)), call->span.segment,
                                call->span.offset, call->span.length, record.event);
        } else if (std::holds_alternative<Stalled>(record.what)) {
            text += fmt::format("stall at {}; ", record.event);
        }
    }
    return text;
}

} // namespace allocsim::test::model
