#include "traces/base/text.hpp"
#include "traces/formats/jsonl/jsonl.hpp"
#include "traces/formats/shared/header_line.hpp"
#include "traces/io/text/text_limits.hpp"

#include <fmt/format.h>

namespace allocsim {
namespace {

constexpr std::size_t kFlushLength = std::size_t{256} * 1024;

/// Leaves out every key that has its default.
class JsonlWriter {
public:
    explicit JsonlWriter(const Trace& trace) : trace_(trace), live_(trace.slot_count) {}

    void write(Output& output, const Progress& progress) {
        const std::string header = format_header(trace_.header, [this](std::size_t block) {
            add_alloc(trace_.events[block]);
            return std::exchange(text_, {});
        });
        text_ = header + '\n';
        for (std::size_t index = trace_.start_blocks; index < trace_.events.size(); ++index) {
            const std::size_t line_start = text_.size();
            add_event(trace_.events[index]);
            if (!trace_.times.empty()) {
                add("t", raw(trace_.times[index]));
            }
            text_ += '}';
            check_readable(std::string_view(text_).substr(line_start), index);
            text_ += '\n';
            if (text_.size() >= kFlushLength) {
                output.write(text_);
                text_.clear();
                if (progress) {
                    progress(index, trace_.events.size());
                }
            }
        }
        output.write(text_);
    }

private:
    struct LiveBlock {
        BlockId id{};
        QueueId queue{};
    };

    void check_readable(std::string_view line, std::size_t event) const {
        const auto place = [&] {
            return fmt::format("event {} fits in .atb but not in a line", trace_.number_in_file(event));
        };
        at_position(place, [&] { check_json_limits(line, kLineLimits); });
    }

    void add_event(const Event& event) {
        text_.append(R"({"op":")").append(kOpNames[raw(event.op)]).append("\"");
        switch (event.op) {
        case Op::Alloc:
            add_alloc(event);
            break;
        case Op::Free:
            add_free(event);
            break;
        case Op::Signal:
        case Op::Wait:
            add("queue", label(event.queue));
            if (event.op == Op::Wait) {
                add("on", label(event.awaited().queue));
            }
            add("value", raw(event.value()));
            if (event.op == Op::Signal && event.is_in_flush()) {
                add_json("in_flush", "true");
            }
            break;
        case Op::Trim:
        case Op::Disown:
            if (event.pool() != TextId::None) {
                add_json("pool", trace_.text(event.pool()));
            }
            break;
        case Op::Mark:
            add_json("name", json_string(trace_.text(event.name())));
            break;
        case Op::Driver:
            add_json("call", json_string(kDriverCallNames[raw(event.call())]));
            add("addr", raw(trace_.driver_addresses[event.detail]));
            add("size", raw(event.size()));
            add_unless("queue", label(event.queue), 0);
            break;
        }
    }

    void add_alloc(const Event& event) {
        const BlockId block{allocs_++};
        const AllocDetail& detail = trace_.detail(event);
        live_[raw(event.slot())] = {block, event.queue};
        add_id(block);
        add("size", raw(event.size()));
        add_unless("align", raw(detail.align), 1);
        add_unless("queue", label(event.queue), 0);
        if (detail.tag != TextId::None) {
            add_json("tag", json_string(trace_.text(detail.tag)));
        }
        if (detail.category != Category::None) {
            add_json("category", json_string(category_name(detail.category)));
        }
        if (detail.pool != TextId::None) {
            add_json("pool", trace_.text(detail.pool));
        }
        if (detail.stack != TextId::None) {
            add_json("stack", trace_.text(detail.stack));
        }
        if (event.has_address()) {
            add("addr", raw(trace_.addresses[raw(block)]));
        }
        if (event.failed()) {
            add_json("failed", "true");
        }
    }

    void add_free(const Event& event) {
        const LiveBlock block = live_[raw(event.slot())];
        add_id(block.id);
        add_unless("queue", label(event.queue), label(block.queue));
        std::string pairs;
        for (const FrontierEntry entry : trace_.frontier(event)) {
            pairs += fmt::format("{}[{},{}]", pairs.empty() ? '[' : ',', label(entry.queue), raw(entry.value));
        }
        if (!pairs.empty()) {
            add_json("after", pairs + ']');
        }
    }

    void add_id(BlockId block) {
        const std::string name = trace_.name_text(block);
        add_json("id", trace_.name(block).kind == BlockName::Kind::Text ? json_string(name) : name);
    }

    void add_unless(std::string_view key, std::uint64_t number, std::uint64_t default_number) {
        if (number != default_number) {
            add(key, number);
        }
    }

    void add(std::string_view key, std::uint64_t number) {
        const fmt::format_int digits(number);
        add_json(key, {digits.data(), digits.size()});
    }

    void add_json(std::string_view key, std::string_view json) {
        text_.append(",\"").append(key).append("\":").append(json);
    }

    [[nodiscard]] std::uint64_t label(QueueId queue) const { return trace_.queue_labels[raw(queue)]; }

    const Trace& trace_;
    std::vector<LiveBlock> live_;
    std::uint32_t allocs_ = 0;
    std::string text_;
};

} // namespace

void write_jsonl(const Trace& trace, Output& output, const Progress& progress) {
    JsonlWriter(trace).write(output, progress);
}

} // namespace allocsim
