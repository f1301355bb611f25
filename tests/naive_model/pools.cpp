#include "tests/naive_model/pools.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace allocsim::test::model {
namespace {

constexpr Number kPoolGranule = 256;

/// Segments in which each byte is marked with the list that has it, or as in use.
class MarkedPool : public Allocator {
protected:
    static constexpr char kInUse = '#';

    explicit MarkedPool(Host& host) : host_(host) {}

    [[nodiscard]] Host& host() const { return host_; }

    [[nodiscard]] Number held() const {
        Number total = 0;
        for (const auto& [segment, bytes] : marks_) {
            total += bytes.size();
        }
        return total;
    }

    bool add_segment(Number size, char list) {
        const auto segment = host_.reserve(size);
        if (segment) {
            marks_[*segment] = std::string(size, list);
            const auto vacant =
                std::ranges::find_if(by_falling_address_, [&](Number old) { return !marks_.contains(old); });
            (vacant != by_falling_address_.end() ? *vacant : by_falling_address_.emplace_back()) = *segment;
        }
        return segment.has_value();
    }

    void release(Number segment) {
        host_.release(segment);
        marks_.erase(segment);
    }

    [[nodiscard]] std::vector<Span> idle_segments() const {
        std::vector<Span> idle;
        for (const auto& [segment, bytes] : marks_) {
            if (bytes.find(kInUse) == std::string::npos) {
                idle.push_back({segment, 0, bytes.size()});
            }
        }
        return idle;
    }

    [[nodiscard]] std::optional<Span> best_fit_in(char list, Number size) const {
        std::optional<Span> best;
        for (const Number segment : std::vector(by_falling_address_.rbegin(), by_falling_address_.rend())) {
            const std::string bytes = marks_.contains(segment) ? marks_.at(segment) : "";
            for (std::size_t start = bytes.find(list); start != std::string::npos;) {
                const std::size_t end = std::min(bytes.find_first_not_of(list, start), bytes.size());
                if (end - start >= size && (!best || end - start < best->length)) {
                    best = Span{segment, start, end - start};
                }
                start = bytes.find(list, end);
            }
        }
        return best;
    }

    void mark(Span span, char list) { marks_.at(span.segment).replace(span.offset, span.length, span.length, list); }

    Answer grant(Span hole, Number length) {
        hole.length = length;
        mark(hole, kInUse);
        return {.span = hole};
    }

    [[nodiscard]] Answer over(Number ceiling) const {
        return ceiling < host_.capacity() ? Answer{Status::OverLimit} : kOutOfMemory;
    }

private:
    Host& host_;
    std::map<Number, std::string> marks_;
    /// Segments this small take one place each, the nearest that is vacant.
    std::vector<Number> by_falling_address_;
};

class NaiveBfc final : public MarkedPool {
public:
    NaiveBfc(Host& host, Number limit, bool collects_garbage, Number slack)
        : MarkedPool(host), limit_(limit), collects_garbage_(collects_garbage), slack_(slack) {}

    [[nodiscard]] StrategyTraits traits() const override { return {}; }

    Answer allocate(Number size, Number align, Number /*queue*/) override {
        if (size == 0 || kPoolGranule % align != 0) {
            return kRejected;
        }
        const Number n = rounded_up(size, kPoolGranule);
        if (!best_fit_in(kIdle, n) && !grow(n) && collects_garbage_) {
            collect_and_grow(n);
        }
        if (const auto hole = best_fit_in(kIdle, n)) {
            return grant(*hole, hole->length >= 2 * n || hole->length - n >= slack_ ? n : hole->length);
        }
        return n > limit_ - held() ? over(limit_) : kOutOfMemory;
    }

    void free(Span block, const Points& /*after*/) override { mark(block, kIdle); }

private:
    static constexpr char kIdle = '.';

    /// The first step, 2 MiB, is above every limit here.
    bool grow(Number n) {
        for (Number want = rounded_down(limit_ - held(), kPoolGranule); want >= n;) {
            if (add_segment(want, kIdle)) {
                return true;
            }
            const Number less = rounded_up(static_cast<Number>(static_cast<float>(want) * 0.9F), kPoolGranule);
            want = less < want ? less : want - kPoolGranule;
        }
        return false;
    }

    void collect_and_grow(Number n) {
        Number idle = 0;
        for (const Span& segment : idle_segments()) {
            idle += segment.length;
        }
        if (idle > 0 && n <= limit_ - held() + idle) {
            for (const Span& segment : idle_segments()) {
                release(segment.segment);
            }
            grow(n);
        }
    }

    Number limit_;
    bool collects_garbage_;
    Number slack_;
};

class NaiveRmmPool final : public MarkedPool {
public:
    NaiveRmmPool(Host& host, Number initial, std::optional<Number> ceiling) : MarkedPool(host), ceiling_(ceiling) {
        if (initial > 0) {
            add_segment(initial, use(0));
        }
    }

    [[nodiscard]] StrategyTraits traits() const override { return {.understands = Understands::StreamOrder}; }

    Answer allocate(Number size, Number align, Number queue) override {
        if (size == 0 || kPoolGranule % align != 0) {
            return kRejected;
        }
        const Number n = rounded_up(size, kPoolGranule);
        std::set<Number> awaited;
        std::optional<Span> hole = best_fit_in(use(queue), n);
        std::vector<Number> others = order_;
        std::erase(others, queue);
        for (const Number other : others) {
            if (!hole && best_fit_in(use(other), n)) {
                hole = best_fit_in(use(other), n);
                add_lender(awaited, other);
            }
        }
        for (const Number other : others) {
            if (!hole) {
                add_lender(awaited, other);
                while (const auto range = best_fit_in(use(other), 1)) {
                    mark(*range, use(queue));
                    add_lender(absorbed_[queue], other);
                }
                hole = best_fit_in(use(queue), n);
            }
        }
        for (const auto& [timeline, value] : highest_) {
            if (timeline % kQueues != queue && awaited.contains(timeline % kQueues) && value > 0) {
                host().impose_wait(queue, {timeline, value});
            }
        }
        return hole ? grant(*hole, n) : grow(n, use(queue));
    }

    void free(Span block, const Points& after) override { free_on(0, block, after); }

    void free_on(Number queue, Span block, const Points& after) override {
        mark(block, use(queue));
        for (const Point& point : after) {
            if (point.timeline % kQueues == queue) {
                highest_[point.timeline] = std::max(highest_[point.timeline], point.value);
            }
        }
    }

private:
    /// The mark of the queue's list.
    char use(Number queue) {
        if (std::ranges::count(order_, queue) == 0) {
            order_.push_back(queue);
        }
        return static_cast<char>('0' + queue);
    }

    void add_lender(std::set<Number>& queues, Number lender) {
        queues.insert(lender);
        queues.insert(absorbed_[lender].begin(), absorbed_[lender].end());
    }

    Answer grow(Number n, char list) {
        Number want = std::max(n, held());
        if (ceiling_) {
            const Number left = held() < *ceiling_ ? rounded_up(*ceiling_ - held(), kPoolGranule) : 0;
            if (n > left) {
                return over(*ceiling_);
            }
            want = std::max(n, left / 2);
        }
        for (; !add_segment(want, list); want = std::max(n, want / 2)) {
            if (want == n) {
                return kOutOfMemory;
            }
        }
        return grant(best_fit_in(list, n).value(), n);
    }

    std::optional<Number> ceiling_;
    std::vector<Number> order_;
    std::map<Number, std::set<Number>> absorbed_;
    /// By timeline.
    std::map<Number, Number> highest_;
};

} // namespace

Contender any_bfc(Choices& choices, const Scenario& scenario) {
    const Number limit = scenario.capacity * choices.among<Number>({4, 3, 5, 40}) / 4;
    const bool collects_garbage = choices.one_in(2);
    const bool has_slack = choices.one_in(2);
    return {fmt::format("bfc:memory-limit={},garbage-collection={},fragmentation-fraction={}", limit, collects_garbage,
                        has_slack ? "0.0625" : "0"),
            [=](Host& host, const Progress& /*progress*/) {
                return std::make_unique<NaiveBfc>(host, limit, collects_garbage, has_slack ? limit / 16 : kMaxUint64);
            },
            limit};
}

Contender any_rmm_pool(Choices& choices, const Scenario& scenario) {
    const Number initial = rounded_down(scenario.whole_pages() * choices.below(3) / 4, kPoolGranule);
    std::optional<Number> ceiling;
    if (choices.one_in(2)) {
        ceiling = rounded_down(scenario.capacity * choices.among<Number>({3, 4, 8}) / 4, kPoolGranule);
    }
    return {fmt::format("rmm-pool:initial-size={},max-size={}", initial, ceiling ? std::to_string(*ceiling) : "none"),
            [=](Host& host, const Progress& /*progress*/) {
                return std::make_unique<NaiveRmmPool>(host, initial, ceiling);
            },
            ceiling.value_or(0)};
}

} // namespace allocsim::test::model
