#include "traces/formats/snapshot/collection.hpp"

#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"

namespace allocsim::snapshot {
namespace {

class SnapshotFinder {
public:
    using Kind = pickle::Kind;
    using Value = pickle::Value;

    explicit SnapshotFinder(const pickle::Objects& objects) : objects_(objects) {}

    void search(Value value, const std::string& name) {
        const auto search_item = [&](Value key, Value item) {
            count_step();
            if (kind_of(item) == Kind::Dict || kind_of(item) == Kind::List) {
                search(item, name + (name.empty() ? "" : ":") + name_of(key));
            }
        };
        if (is_snapshot(value)) {
            found.push_back({name, value});
        } else if (kind_of(value) == Kind::Dict) {
            objects_.for_each_pair(value, "", search_item);
        } else if (kind_of(value) == Kind::List) {
            std::uint64_t index = 0;
            objects_.for_each(value, "", [&](Value item) { search_item(make_value(Kind::Integer, index++), item); });
        }
    }

    std::vector<FoundSnapshot> found;

private:
    /// A container may be in others any number of times, so the pickle's size does not bound the work.
    static constexpr std::size_t kMostSteps = 1'000'000;
    static constexpr std::size_t kLongestKey = 60;

    void count_step() {
        if (++steps_ > kMostSteps) {
            throw InputError("this pickle has more than " + count_of(kMostSteps, "value") +
                             " outside any PyTorch memory snapshot, the limit; save the snapshots alone");
        }
    }

    bool has_key(Value dict, std::string_view first, std::string_view second) {
        bool is_found = false;
        if (kind_of(dict) == Kind::Dict) {
            objects_.for_each_pair(dict, "", [&](Value key, Value /*value*/) {
                count_step();
                const std::string_view text = kind_of(key) == Kind::Text ? objects_.as_text(key, "") : "";
                is_found = is_found || text == first || text == second;
            });
        }
        return is_found;
    }

    /// By either key, so that one that lacks the other is an error and is not passed over. `memory_snapshot` gives a
    /// bare list of segments.
    bool is_snapshot(Value value) {
        return kind_of(value) == Kind::List ? has_key(objects_.first(value, ""), "total_size", "blocks")
                                            : has_key(value, "segments", "device_traces");
    }

    [[nodiscard]] std::string name_of(Value key) const {
        if (kind_of(key) != Kind::Text) {
            return kind_of(key) == Kind::Integer ? "rank" + std::to_string(payload_of(key)) : "rank";
        }
        const std::string text = printable(objects_.as_text(key, "").substr(0, kLongestKey));
        return parse_digits(text) ? "rank" + text : text;
    }

    const pickle::Objects& objects_;
    std::size_t steps_ = 0;
};

} // namespace

std::vector<FoundSnapshot> find_snapshots(const pickle::Objects& objects, pickle::Value top) {
    SnapshotFinder finder(objects);
    finder.search(top, "");
    return std::move(finder.found);
}

} // namespace allocsim::snapshot
