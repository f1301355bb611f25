#pragma once

#include "traces/formats/jsonl/misspelt_keys.hpp"
#include "traces/formats/shared/live_ids.hpp"
#include "traces/io/json/json_value.hpp"
#include "traces/model/trace_builder.hpp"

#include <set>

namespace allocsim {

/// Makes a trace of the native format's objects. Its errors are InputErrors that name no place.
class EventReader {
public:
    /// For the first object. Returns false, having done nothing, unless it is a header.
    bool read_header(const JsonValue& object);
    void read_event(const JsonValue& object);

    [[nodiscard]] bool empty() const { return builder_.empty(); }
    Trace finish(std::vector<std::string>& warnings) &&;

private:
    class Fields;

    void read_start_block(const JsonValue& block);
    void read_alloc(const Fields& fields);
    void read_free(const Fields& fields);
    AllocDetail detail_of(const Fields& fields);
    Frontier frontier_of(const JsonValue& after);
    FrontierEntry entry_of(const JsonValue& queue, const JsonValue& value);
    QueueId queue_of(const JsonValue& label) { return builder_.queue(label.as_unsigned()); }
    QueueId queue_or_default(const Fields& fields);
    BlockName name_of(const JsonValue& id);

    TraceBuilder builder_;
    /// The live blocks, by the kind of their name.
    std::array<LiveIds, 3> live_;
    /// The ids of failed allocs. A program may go on to free one, which frees nothing.
    std::set<std::pair<BlockName::Kind, std::uint64_t>> failed_;
    std::vector<FrontierEntry> frontier_;
    MisspeltKeys misspelt_;
    /// The first, in quotes.
    std::string unknown_category_;
    bool has_fallen_ = false;
};

} // namespace allocsim
