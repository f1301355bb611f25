#include "sim/studies/fuzz/draft.hpp"

#include "sim/engine/adoption.hpp"
#include "traces/model/trace_builder.hpp"

#include <set>

namespace allocsim {
namespace {

class DraftWriter {
public:
    explicit DraftWriter(const Trace* source) : source_(source) {
        if (source != nullptr) {
            TraceHeader& header = builder_.header() = source->header;
            header.start.reset();
            header.metadata.clear();
            header.cut_off.clear();
            header.inclusive_upper.reset();
        }
    }

    Trace write(const Draft& draft) && {
        for (const DraftEvent& event : draft) {
            builder_.advance_to(event.time);
            add(event);
        }
        return std::move(builder_).finish();
    }

private:
    void add(const DraftEvent& event) {
        if (event.op == Op::Trim || event.op == Op::Disown) {
            const TextId pool = pool_of(event);
            event.op == Op::Trim ? builder_.trim(pool) : builder_.disown(pool);
            return;
        }
        const QueueId queue = builder_.queue(event.queue);
        points_.clear();
        for (const DraftPoint point : event.points) {
            points_.emplace_back(builder_.queue(point.queue), point.value);
        }
        if (event.op == Op::Alloc) {
            NewBlock block{
                .name = {.value = slots_.size() + 1}, .size = event.size, .queue = queue, .failed = event.failed};
            block.detail.align = event.align;
            label(block, event);
            slots_.push_back(builder_.alloc(block));
        } else if (event.op == Op::Free) {
            builder_.free(slots_[event.block], queue, points_);
        } else if (event.op == Op::Signal) {
            builder_.signal(queue, points_[0].value);
        } else {
            builder_.wait(queue, points_[0]);
        }
    }

    TextId copied(TextId id) { return id == TextId::None ? id : builder_.text(source_->text(id)); }

    TextId pool_of(const DraftEvent& event) {
        return source_ != nullptr || event.pool == 0 ? copied(TextId{event.pool})
                                                     : builder_.text(std::to_string(event.pool));
    }

    void label(NewBlock& block, const DraftEvent& event) {
        block.detail.pool = pool_of(event);
        if (source_ == nullptr) {
            return;
        }
        const AllocDetail& detail = source_->details[event.source_detail];
        block.detail.tag = copied(detail.tag);
        block.detail.stack = copied(detail.stack);

        // A block whose free is gone may outlive the next use of its id.
        std::string name = source_->name_text(event.source_block);
        block.name = source_->name(event.source_block);
        while (!names_.insert(name).second) {
            name += '\'';
            block.name.kind = BlockName::Kind::Text;
        }
        if (block.name.kind == BlockName::Kind::Text) {
            block.name.value = raw(builder_.text(name));
        }
    }

    const Trace* source_;
    TraceBuilder builder_;
    /// By block.
    std::vector<Slot> slots_;
    std::vector<FrontierEntry> points_;
    std::set<std::string> names_;
};

} // namespace

Draft draft_of(const Trace& trace) {
    Draft draft;
    std::vector<std::uint32_t> in_slot(trace.slot_count);
    std::uint32_t blocks = 0;
    const auto point_of = [&](FrontierEntry entry) {
        return DraftPoint{trace.queue_labels[raw(entry.queue)], entry.value};
    };
    for (std::size_t index = 0; index < trace.events.size(); ++index) {
        const Event& event = trace.events[index];
        if (event.op == Op::Mark || event.op == Op::Driver) {
            continue;
        }
        DraftEvent& made = draft.emplace_back(DraftEvent{.op = event.op, .time = trace.time(index)});
        if (event.op == Op::Trim || event.op == Op::Disown) {
            made.pool = raw(event.pool());
            continue;
        }
        made.queue = trace.queue_labels[raw(event.queue)];
        if (event.op == Op::Alloc) {
            made.block = in_slot[raw(event.slot())] = blocks++;
            made.size = event.size();
            made.align = trace.detail(event).align;
            made.pool = raw(plain_pool(trace, trace.detail(event).pool));
            made.failed = event.failed();
            made.source_block = BlockId{made.block};
            made.source_detail = event.detail;
        } else if (event.op == Op::Free) {
            made.block = in_slot[raw(event.slot())];
            std::ranges::transform(trace.frontier(event), std::back_inserter(made.points), point_of);
        } else {
            made.points = {
                point_of(event.op == Op::Wait ? event.awaited() : FrontierEntry{event.queue, event.value()})};
        }
    }
    return draft;
}

void tidy(Draft& draft) {
    constexpr std::uint32_t kGone = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> numbers;
    std::uint32_t blocks = 0;
    for (DraftEvent& event : draft) {
        if (event.op == Op::Alloc || event.op == Op::Free) {
            numbers.resize(std::max<std::size_t>(numbers.size(), event.block + 1), kGone);
            numbers[event.block] = event.op == Op::Alloc ? blocks++ : numbers[event.block];
            event.block = numbers[event.block];
        }
    }
    std::erase_if(draft, [](const DraftEvent& event) { return event.block == kGone; });
}

Trace trace_of(const Draft& draft, const Trace* source) { return DraftWriter(source).write(draft); }

} // namespace allocsim
