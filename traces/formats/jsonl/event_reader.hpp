#pragma once

#include "traces/formats/jsonl/live_ids.hpp"
#include "traces/io/json/folded_json.hpp"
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

    Fields with_keys_folded(const JsonValue& object, const Fields& fields);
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
    FoldedJson folded_;
    /// Whether the file has shown that its keys are not in lower case. Until then "Queue" is just an unknown key.
    bool folds_keys_ = false;
    /// The first such key that would have mattered.
    std::string ignored_key_;
};

} // namespace allocsim
