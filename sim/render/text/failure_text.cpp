#include "sim/render/text/failure_text.hpp"

#include "sim/render/text/phrases.hpp"
#include "traces/base/quantities.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

std::string pool_text(const Trace& trace, TextId pool) {
    std::string name = printable(trace.text(pool));
    if (name.starts_with('[') && name.ends_with(']')) {
        name = '(' + name.substr(1, name.size() - 2) + ')';
    }
    return pool == TextId::None ? "the default pool" : "pool " + name;
}

std::string stream_text(const Trace& trace, QueueId queue) {
    constexpr std::uint64_t kLeastHandle = 0x10000;
    const std::uint64_t label = trace.queue_labels[raw(queue)];
    return label < kLeastHandle ? fmt::format("stream {}", label) : fmt::format("stream {:#x}", label);
}

bool is_foreign_cache(const Report& report, const OwnerShare& share) {
    const std::optional<Owner>& maker = report.explanation.peak_maker;
    return maker && share.owner && share.owner != maker && share.free() > 0_B;
}

/// The sentences about one failure.
class FailureWords {
public:
    FailureWords(const PreparedTrace& prepared, const Report& report, const Oom& oom)
        : trace_(prepared.trace()), report_(report), oom_(oom), held_(oom.held),
          lower_bound_(prepared.summary.peak_requested), rival_(oom.rival.value_or(OwnerShare{})),
          shows_only_failure_(prepared.shows_only_failure()) {}

    [[nodiscard]] std::string history() const {
        if (!oom_.failed_in_recording) {
            return "";
        }
        if (oom_.is_survived) {
            return "It failed in the recording, and the program went on without it. ";
        }
        return report_.course == Course::Exact ? "This is the real failure. " : "It failed in the recording too. ";
    }

    [[nodiscard]] std::string cause() const {
        const std::string ceiling = oom_.ceiling
                                        ? fmt::format("The allocator's own ceiling is {}, below the capacity of {}. ",
                                                      format_size(*oom_.ceiling), format_size(oom_.capacity))
                                        : "";
        return ceiling + reason() + (oom_.ceiling && !oom_.is_survived ? " A higher ceiling would also help." : "");
    }

    [[nodiscard]] std::string brief_cause() const {
        const Owner rival = rival_.owner.value_or(Owner{});
        switch (oom_.cause) {
        case OomCause::Refused:
            if (own_limit() != nullptr) {
                return fmt::format("the device had no more to give, though the limit allowed {}",
                                   format_size(oom_.room()));
            }
            return fmt::format("it was refused though {} was free, as by a memory fraction or another limit",
                               format_size(oom_.room()));
        case OomCause::Capture:
            return fmt::format("{} was idle, but cannot be flushed during a graph's capture",
                               format_size(rival_.flushable));
        case OomCause::Capacity:
            return fmt::format("the requests exceed the {} by {}", oom_.ceiling ? "ceiling" : "capacity",
                               format_size(oom_.shortfall()));
        case OomCause::Rounding:
            return fmt::format("rounding up the live blocks takes {}", format_size(held_.rounding));
        case OomCause::Pending:
            return "memory that was freed is still in use on another stream";
        case OomCause::OtherPool:
        case OomCause::OtherQueue:
            return fmt::format("{} is free, but belongs to {}", format_size(rival_.free()),
                               oom_.cause == OomCause::OtherPool ? pool_text(trace_, rival.pool)
                                                                 : stream_text(trace_, rival.queue));
        case OomCause::Fragmentation:
            break;
        }
        return fmt::format("{} is free, but only in smaller pieces",
                           format_size(saturating_sub(oom_.limit(), held_.requested + held_.rounding + held_.pending)));
    }

    [[nodiscard]] std::string brief_remedy() const {
        if (own_limit() != nullptr && oom_.cause == OomCause::Refused) {
            return "end what else is using the device, or preallocate before that starts.";
        }
        if (own_limit() != nullptr && shows_only_failure_ && oom_.cause != OomCause::Capacity) {
            return "run allocsim fit, for a higher limit under which this request is served.";
        }
        if (own_limit() != nullptr && lower_bound_ > oom_.limit()) {
            return fmt::format("run allocsim fit, for a higher limit: the requests alone need {}.",
                               format_size(saturating_add(lower_bound_, trace_.header.baseline)));
        }
        if (oom_.cause == OomCause::Refused) {
            return "raise the allocator's own limit, such as a memory fraction, if one is set.";
        }
        if (oom_.cause == OomCause::Capacity || lower_bound_ > oom_.limit()) {
            return oom_.ceiling && lower_bound_ <= oom_.capacity
                       ? fmt::format("raise the allocator's ceiling of {}: the requests alone need {}.",
                                     format_size(*oom_.ceiling), format_size(lower_bound_))
                       : "";
        }
        if (oom_.cause == OomCause::Capture) {
            return fmt::format("call empty_cache before the capture, to give back {}.", format_size(rival_.flushable));
        }
        if (oom_.cause == OomCause::Pending) {
            return "synchronise the other stream sooner, so that its blocks can be used again.";
        }
        if (oom_.cause == OomCause::OtherPool || oom_.cause == OomCause::OtherQueue) {
            return fmt::format("use fewer {}, to get at the {} that another one keeps.",
                               oom_.cause == OomCause::OtherPool ? "pools" : "streams", format_size(rival_.free()));
        }
        return fmt::format("run allocsim {}: the requests alone need only {} of the {}.",
                           report_.strategy.advice() != nullptr ? "tune" : "compare", format_size(lower_bound_),
                           format_size(oom_.limit()));
    }

    /// Only where the capacity is one that a recorded failure shows.
    [[nodiscard]] std::string outside() const {
        if (const LimitAdvice* limit = own_limit(); limit != nullptr && oom_.cause != OomCause::Refused) {
            return fmt::format(" The {} is {}'s own limit: {}.",
                               format_size(saturating_add(oom_.capacity, trace_.header.baseline)), allocator(),
                               limit->origin(trace_.header));
        }
        if (oom_.outside) {
            return fmt::format(
                " {} of the GPU was held outside this allocator: by the context, libraries or other processes.",
                format_size(*oom_.outside));
        }
        if (!is_capacity_recorded() || oom_.cause == OomCause::Refused || oom_.ceiling) {
            return "";
        }
        return fmt::format(
            " The {} is only what {} could get, not the GPU's size: the context, libraries and other processes hold "
            "the rest outside it. --gpu SIZE tells how much that is.",
            format_size(oom_.capacity), allocator());
    }

private:
    [[nodiscard]] bool is_capacity_recorded() const {
        return trace_.header.start && report_.capacity == trace_.header.capacity;
    }

    [[nodiscard]] std::string_view allocator() const {
        const Advice* advice = report_.strategy.advice();
        return advice != nullptr ? advice->framework : "the allocator";
    }

    /// Null unless the capacity is a limit that the user can raise.
    [[nodiscard]] const LimitAdvice* own_limit() const {
        return is_capacity_recorded() ? report_.strategy.limit_advice() : nullptr;
    }

    [[nodiscard]] std::string_view rounding_remedy() const {
        const Advice* advice = report_.strategy.advice();
        return advice != nullptr && !advice->rounding_remedy.empty() ? advice->rounding_remedy
                                                                     : "A finer granule would help.";
    }

    [[nodiscard]] std::string room() const {
        const char* giver = own_limit() != nullptr ? "the limit" : "the device";
        return fmt::format("{} has {} more to give", oom_.ceiling ? "the ceiling" : giver, format_size(oom_.room()));
    }

    [[nodiscard]] std::string advise(std::string_view remedy) const {
        if (oom_.is_survived) {
            return "";
        }
        if (shows_only_failure_) {
            return " Another setting may fit, but only a profile of the run can tell.";
        }
        return lower_bound_ <= oom_.limit()
                   ? fmt::format(" {}", remedy)
                   : fmt::format(" Yet no {}setting would help in the end: it is short by {} at the trace's peak.",
                                 oom_.ceiling ? "other " : "", format_size(lower_bound_ - oom_.limit()));
    }

    [[nodiscard]] std::string refusal() const {
        if (report_.course != Course::Exact) {
            return fmt::format("The strategy refused it by a limit of its own, though {}.", room());
        }
        if (own_limit() != nullptr) {
            return fmt::format("The limit allowed {} more, but the device refused to give {}: other processes, or this "
                               "one's context and libraries, hold the rest of it.",
                               format_size(oom_.room()), format_size(oom_.growth));
        }
        return fmt::format(
            "It was refused {} though the device had {} free. Either a memory fraction was set by a call, or the "
            "driver refused; the file does not say which.",
            format_size(oom_.growth), format_size(oom_.room()));
    }

    [[nodiscard]] std::string excess() const {
        const std::string facts = fmt::format(
            "With the {} of live requests it exceeds the {} of {}: it is short by {}.", format_size(held_.requested),
            oom_.ceiling ? "ceiling" : "capacity", format_size(oom_.limit()), format_size(oom_.shortfall()));
        if (own_limit() != nullptr && !oom_.is_survived) {
            return facts + " Keep less memory live, or raise the limit.";
        }
        if (oom_.is_survived || oom_.ceiling) {
            return facts + (oom_.is_survived ? "" : " Keep less memory live.");
        }
        return fmt::format(
            "{} So no setting would help, and no allocator could serve it. Keep less memory live, or {}.", facts,
            is_capacity_recorded() ? "leave it more of the GPU" : "use a larger GPU");
    }

    [[nodiscard]] std::string pending() const {
        if (saturating_add(held_.requested + held_.rounding + held_.pending, oom_.size) > oom_.limit()) {
            return fmt::format("It would fit but for {} that is freed and still in use on a queue.{}",
                               format_size(held_.pending), advise("Synchronising earlier would help."));
        }
        return fmt::format(
            "A freed block that would hold it was still in use on another stream. The flush waited for that block, "
            "but could not release its segment, and {} does not search its cache again; {}.{}",
            allocator(), room(), advise("Synchronising earlier would help, and so would asking once more."));
    }

    [[nodiscard]] std::string other_pool() const {
        const TextId pool = rival_.owner.value_or(Owner{}).pool;
        return fmt::format(
            "The request is in {}, but {} that is free belongs to {}, with a range of {}; {}.{}",
            pool_text(trace_, oom_.owner.pool), format_size(rival_.free()), pool_text(trace_, pool),
            format_size(rival_.held.largest_free), room(),
            advise(
                pool == TextId::None
                    ? "Live blocks pin those segments, so no flush releases them. Free these, or fill the pool earlier."
                    : "No flush releases a pool while its graph or MemPool lives. Delete that, or let the two share a "
                      "pool."));
    }

    [[nodiscard]] std::string fragmentation() const {
        if (report_.real && !report_.traits.has_segments) {
            return "The pool could not serve it within the capacity, even after a trim. It grows in large steps, 32 "
                   "MiB on CUDA.";
        }
        return fmt::format("{} is free, but the strategy cannot use it: its largest free range is {}, and {}.{}",
                           format_size(saturating_sub(oom_.limit(), held_.requested + held_.rounding + held_.pending)),
                           format_size(held_.largest_free), room(),
                           advise(report_.strategy.advice() != nullptr
                                      ? "Another setting may fit; allocsim tune searches them."
                                      : "Another strategy or setting may fit; allocsim compare tries them."));
    }

    [[nodiscard]] std::string reason() const {
        switch (oom_.cause) {
        case OomCause::Refused:
            return refusal();
        case OomCause::Capture:
            return fmt::format("The request is in {}, during a graph's capture, when the {} that is idle in the "
                               "default pool cannot be flushed; {}.{}",
                               pool_text(trace_, oom_.owner.pool), format_size(rival_.flushable), room(),
                               advise("Call empty_cache before the capture."));
        case OomCause::Capacity:
            return excess();
        case OomCause::Rounding:
            return fmt::format("It would fit but for {} of rounding in the live blocks.{}", format_size(held_.rounding),
                               advise(rounding_remedy()));
        case OomCause::Pending:
            return pending();
        case OomCause::OtherPool:
            return other_pool();
        case OomCause::OtherQueue:
            return fmt::format("The request is on {}, but {} that is free belongs to {}, with a range of {}; {}.{}",
                               stream_text(trace_, oom_.owner.queue), format_size(rival_.free()),
                               stream_text(trace_, rival_.owner.value_or(Owner{}).queue),
                               format_size(rival_.held.largest_free), room(),
                               advise("Allocate on fewer streams, or free the blocks that pin those segments."));
        case OomCause::Fragmentation:
            break;
        }
        return fragmentation();
    }

    const Trace& trace_;
    const Report& report_;
    const Oom& oom_;
    const Breakdown& held_;
    Bytes lower_bound_;
    OwnerShare rival_;
    bool shows_only_failure_;
};

} // namespace

std::string owner_text(const Trace& trace, Owner owner) {
    return stream_text(trace, owner.queue) + " in " + pool_text(trace, owner.pool);
}

std::string explain_cause(const PreparedTrace& prepared, const Report& report, const Oom& oom) {
    const FailureWords words(prepared, report, oom);
    const std::uint64_t refusals = report.real && oom.cause > OomCause::Pending ? report.real->figures.refusals : 0;
    const std::string driver = refusals == 0
                                   ? ""
                                   : fmt::format("The driver refused memory {} that the capacity allowed, perhaps "
                                                 "because another program took it. By the capacity alone: ",
                                                 count_of(refusals, "time"));
    return driver + words.cause() + words.outside();
}

std::string explain_failure(const PreparedTrace& prepared, const Report& report, const Oom& oom) {
    return FailureWords(prepared, report, oom).history() + explain_cause(prepared, report, oom);
}

std::string brief_cause(const PreparedTrace& prepared, const Report& report, const Oom& oom) {
    return FailureWords(prepared, report, oom).brief_cause();
}

std::string brief_remedy(const PreparedTrace& prepared, const Report& report, const Oom& oom) {
    return FailureWords(prepared, report, oom).brief_remedy();
}

std::string failure_message(const Report& report, const Oom& oom) {
    const auto describe = report.strategy.info().failure_message;
    return describe == nullptr
               ? ""
               : describe({oom.growth, saturating_add(oom.held.requested, oom.held.rounding), oom.free_in_private_pools,
                           oom.held.total, saturating_sub(oom.capacity, oom.held.total)});
}

Bytes foreign_cache(const Report& report) {
    constexpr double kNotableShare = 0.1;
    Bytes kept;
    for (const OwnerShare& share : report.explanation.peak.owners) {
        kept += is_foreign_cache(report, share) ? share.free() : 0_B;
    }
    const std::optional<Oom>& oom = report.metrics.telling_oom();
    return ratio(kept, report.metrics.at_peak.total) < kNotableShare || (oom && oom->rival) ? 0_B : kept;
}

std::string foreign_cache_note(const PreparedTrace& prepared, const Report& report) {
    const Bytes kept = foreign_cache(report);
    if (kept == 0_B) {
        return "";
    }
    const std::optional<Owner>& maker = report.explanation.peak_maker;
    std::vector<Owner> others;
    for (const OwnerShare& share : report.explanation.peak.owners) {
        if (is_foreign_cache(report, share)) {
            others.push_back(share.owner.value_or(Owner{}));
        }
    }

    const bool are_streams =
        std::ranges::all_of(others, [&](Owner other) { return other.pool == maker.value_or(Owner{}).pool; });
    const std::string who = others.size() == 1 ? owner_text(prepared.trace(), others[0])
                                               : fmt::format("{} other streams{}", format_count(others.size()),
                                                             are_streams ? "" : " and pools");
    return fmt::format("Of the {} peak, {} is cached for {}, and only {} can use it. No setting shares it; use fewer "
                       "{}. The requests alone peak at {}.",
                       format_size(report.metrics.at_peak.total), format_size(kept), who,
                       others.size() == 1 ? "that" : "they", are_streams ? "streams" : "streams and pools",
                       format_size(report.metrics.peak_requested));
}

} // namespace allocsim
