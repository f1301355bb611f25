#include "traces/formats/xla/dump/log.hpp"

#include "traces/base/text.hpp"
#include "traces/formats/xla/dump/message.hpp"
#include "traces/io/text/encoding.hpp"
#include "traces/io/text/lines.hpp"
#include "traces/model/bfc_sizes.hpp"
#include "traces/model/devices.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <map>

namespace allocsim::xla {
namespace {

constexpr std::string_view kHeadline = "ran out of memory trying to allocate";
constexpr std::string_view kDumpTitle = "BFCAllocator dump for";
constexpr std::string_view kBinEnd = " client-requested in use in bin";
constexpr std::string_view kRegionLine = "Next region of size";
constexpr std::string_view kLiveChunkLine = "InUse at ";
/// Any of these may be the first line that a paste has of a dump.
constexpr std::array kDumpOpeners{kHeadline, kDumpTitle, kBinEnd, kRegionLine, kLiveChunkLine};

/// The error that the program ends with, a few lines after the dump, tells the framework and the request too.
constexpr std::size_t kLinesAfterDump = 50;

bool contains_words(std::string_view text, std::string_view words) {
    return memmem(text.data(), text.size(), words.data(), words.size()) != nullptr;
}

void keep_first(std::optional<Bytes>& known, std::optional<Bytes> found) { known = known ? known : found; }

std::optional<DumpedChunk> chunk_in(const LogMessage& message) {
    for (const std::string_view start : {kLiveChunkLine, std::string_view("Free at "), std::string_view("Chunk at ")}) {
        const std::optional<Address> address = message.address_after(start);
        if (const std::optional<Bytes> size = address ? message.size_after(" of size") : std::nullopt;
            address && size && *size > 0_B) {
            return DumpedChunk{{*address, *size}, !start.starts_with("Free")};
        }
    }
    return std::nullopt;
}

/// Sorts a log's lines into its dumps.
class DumpCollector {
public:
    /// Whether a line may matter though it opens no dump.
    [[nodiscard]] bool is_attentive() const { return unfinished_ > 0 || quiet_lines_ < kLinesAfterDump; }

    void take(const LogMessage& message, const std::string& place) {
        writer_ = message.writer().value_or(writer_);
        note_framework(message);
        const bool is_of_dump = take_start(message, place) || take_heap(message, place) || take_totals(message);
        quiet_lines_ = is_of_dump ? 0 : quiet_lines_ + 1;
        if (!drafts_.empty() && !drafts_.front().has_headline &&
            message.has("Out of memory while trying to allocate")) {
            const std::optional<Bytes> exact = message.size_after("while trying to allocate");
            drafts_.front().dump.request =
                exact && message.has(" bytes") ? bfc::rounded(*exact) : drafts_.front().dump.request;
        }
    }

    FailureLog finish() && {
        FailureLog log{.dumps = {}, .failures = failures_};
        for (Draft& draft : drafts_) {
            if (draft.dump.has_details() &&
                std::ranges::count(log.dumps, draft.dump.allocator, &Dump::allocator) == 0) {
                log.dumps.push_back(std::move(draft.dump));
            }
        }
        if (log.dumps.empty()) {
            refuse_without_details();
        }
        log.framework = framework_of(log.dumps.front().allocator);
        if (log.framework == Framework::Unknown) {
            // XLA names no operation.
            const bool is_tensorflow = shows_tensorflow_ || (!shows_jax_ && !log.dumps.front().operation.empty());
            log.framework = is_tensorflow ? Framework::TensorFlow : Framework::Jax;
        }
        return log;
    }

private:
    struct Draft {
        Dump dump;
        bool has_headline = false;
        bool has_title = false;
        bool has_stats = false;
        bool is_finished = false;
    };

    [[noreturn]] void refuse_without_details() const {
        if (drafts_.empty() || !drafts_.front().has_headline) {
            throw InputError(has_optional_failure_
                                 ? "no request failed in this log: the allocator only refused optional scratch memory, "
                                   "which may slow the program but does not stop it"
                                 : "the log has no whole line of the allocator's dump; paste it as it was written");
        }
        const Dump& first = drafts_.front().dump;
        throw InputError(fmt::format(
            "{}: {} ran out of memory, but the log lacks the dump of its heap, which JAX hides by default; run the "
            "program again with TF_CPP_MIN_LOG_LEVEL=0 in its environment, and keep all of its standard error",
            first.place, first.allocator.empty() ? "the allocator" : printable(first.allocator)));
    }

    void note_framework(const LogMessage& message) {
        const auto has_any = [&](std::initializer_list<std::string_view> signs) {
            return std::ranges::any_of(signs, [&](std::string_view sign) { return message.has(sign); });
        };
        if (message.has("bfc_allocator.cc") || message.has("RESOURCE_EXHAUSTED")) {
            shows_tensorflow_ = shows_tensorflow_ || has_any({"tensorflow/core", "tensorflow/tsl", "tensorflow\\core",
                                                              "local_xla", "local_tsl", "OOM when allocating tensor"});
            shows_jax_ = shows_jax_ || has_any({"external/xla", "external/tsl", "jax", "Jax", "pjrt"});
        }
    }

    /// The one that this writer is printing; null if there is none.
    Draft* current() {
        const auto found = by_writer_.find(writer_);
        return found != by_writer_.end() && !drafts_[found->second].is_finished ? &drafts_[found->second] : nullptr;
    }

    /// Null once there are as many as could be of use.
    Draft* open(const std::string& place) {
        ++failures_;
        if (drafts_.size() >= kMostDevices) {
            by_writer_.erase(writer_);
            return nullptr;
        }
        ++unfinished_;
        by_writer_[writer_] = drafts_.size();
        return &drafts_.emplace_back(Draft{{place}});
    }

    void close(Draft& draft) { unfinished_ -= std::exchange(draft.is_finished, true) ? 0U : 1U; }

    /// For a line of a dump whose start may have been cut off. Only the first is read without its start.
    Draft* current_or_first(const std::string& place) { return drafts_.empty() ? open(place) : current(); }

    bool take_start(const LogMessage& message, const std::string& place) {
        if (message.has(kHeadline)) {
            take_headline(message, place);
            return true;
        }
        if (!message.has(kDumpTitle)) {
            return false;
        }
        const std::string_view allocator = message.word_after(kDumpTitle);
        Draft* draft = current();
        if (draft == nullptr || draft->dump.has_details() || draft->dump.allocator != allocator) {
            const auto waiting = std::ranges::find_if(drafts_, [&](const Draft& other) {
                return other.dump.allocator == allocator && !other.is_finished && !other.dump.has_details();
            });
            by_writer_[writer_] = static_cast<std::size_t>(waiting - drafts_.begin());
            draft = waiting != drafts_.end() ? &*waiting : open(place);
        }
        if (draft != nullptr) {
            draft->dump.allocator = allocator;
            draft->has_title = true;
        }
        return true;
    }

    void take_headline(const LogMessage& message, const std::string& place) {
        std::optional<Bytes> request = message.size_after("(rounded to");
        if (!request && (message.has("not a failure") || message.has("freed_by_count"))) {
            has_optional_failure_ = true;
            return;
        }
        keep_first(request, message.rough_size_after(kHeadline));
        if (Draft* draft = open(place)) {
            draft->has_headline = true;
            draft->dump.allocator = message.word_after("Allocator (");
            draft->dump.request = request > 0_B ? std::optional{bfc::rounded(request.value_or(0_B))} : std::nullopt;
            draft->dump.operation = message.word_after("requested by op");
            draft->dump.end = message.has("from the upper end") ? PoolEnd::Upper : PoolEnd::None;
        }
    }

    bool take_heap(const LogMessage& message, const std::string& place) {
        const std::optional<DumpedChunk> chunk = chunk_in(message);
        const std::optional<Bytes> region = message.size_after(kRegionLine);
        if (!chunk && !region && !message.has(kBinEnd)) {
            return false;
        }
        Draft* draft = current_or_first(place);
        if (draft == nullptr) {
            return true;
        }
        std::vector<DumpedRegion>& regions = draft->dump.regions;
        // Some loggers write every line twice.
        if (region && (regions.empty() || !regions.back().chunks.empty() || regions.back().size != region)) {
            regions.push_back({*region});
        } else if (chunk) {
            std::vector<DumpedChunk>& chunks = (regions.empty() ? regions.emplace_back() : regions.back()).chunks;
            if (chunks.empty() || chunks.back() != chunk) {
                chunks.push_back(*chunk);
            }
        } else if (!region) {
            take_bin(message, *draft);
        }
        return true;
    }

    void take_bin(const LogMessage& message, Draft& draft) {
        const std::uint64_t granules = message.count_after("Bin (").value_or(0) / raw(bfc::kGranule);
        const std::optional<Bytes> held = message.rough_size_before(" allocated for chunks");
        const std::optional<Bytes> granted = message.rough_size_after("allocated for chunks.");
        const std::optional<Bytes> requested = message.rough_size_before(kBinEnd);
        if (!std::has_single_bit(granules) || granules >= 1U << kBinCount || !held || !granted || !requested) {
            return;
        }
        const DumpedBin bin{*held, *granted, *requested};
        std::optional<DumpedBin>& known = draft.dump.bins.at(static_cast<std::size_t>(std::countr_zero(granules)));
        if (draft.dump.regions.empty() && known.value_or(bin) == bin) {
            known = bin;
            return;
        }
        // It is another dump's: of one whose start was cut out, or of one that is being printed at the same time.
        if (std::ranges::count_if(drafts_, [](const Draft& one) { return one.has_title && !one.is_finished; }) > 1) {
            throw InputError("the lines of several dumps are mixed, from GPUs or processes that failed together; keep "
                             "only the lines of one, or let each process write a log of its own");
        }
        close(draft);
    }

    bool take_totals(const LogMessage& message) {
        Draft* draft = current();
        if (draft == nullptr) {
            return false;
        }
        Dump& dump = draft->dump;
        if (message.has("Bin for ")) {
            const std::optional<Bytes> rough = message.rough_size_after("Bin for");
            keep_first(dump.request, rough > 0_B ? std::optional{bfc::rounded(rough.value_or(0_B))} : std::nullopt);
        } else if (message.has("memory_limit_:")) {
            keep_first(dump.pool, message.size_after("Total bytes in pool:"));
            keep_first(dump.pool, message.size_after("total_region_allocated_bytes_:"));
            keep_first(dump.limit, message.size_after("memory_limit_:"));
            keep_first(dump.next_region, message.size_after("curr_region_allocation_bytes_:"));
        } else if (message.has("Allocator memory summary:")) {
            keep_first(dump.rough_pool, message.rough_size_after("pool size"));
        } else if (message.has("Spatial partitioning summary")) {
            dump.end = message.has("for upper end") ? PoolEnd::Upper : PoolEnd::Lower;
        } else if (message.has("Allocator region growth hint:")) {
            dump.grows = message.has("growth enabled");
        } else if (message.has("Stats:")) {
            draft->has_stats = true;
        } else if (!message.has(" Chunks of size ") && !message.has("Sum Total of in-use chunks")) {
            return take_stat(message, *draft);
        }
        return true;
    }

    /// Such words are common in other output, so they count only where a dump has them.
    bool take_stat(const LogMessage& message, Draft& draft) {
        constexpr std::size_t kLongestCutMark = 3;
        if (quiet_lines_ > (draft.has_stats ? kLinesAfterDump : kLongestCutMark)) {
            return false;
        }
        Dump& dump = draft.dump;
        if (message.has("NumAllocs:")) {
            dump.allocs = message.count_after("NumAllocs:");
            close(draft);
        } else if (message.has("InUse:") && !message.has("MaxInUse:")) {
            keep_first(dump.in_use, message.size_after("InUse:"));
        } else if (message.count_after("Limit:")) {
            keep_first(dump.limit, message.size_after("Limit:"));
        } else {
            return false;
        }
        return true;
    }

    std::vector<Draft> drafts_;
    /// Positions in `drafts_`. Lines whose prefix names no thread are of the last one that was named.
    std::map<std::uint64_t, std::size_t> by_writer_;
    std::uint64_t writer_ = 0;
    std::size_t unfinished_ = 0;
    std::size_t failures_ = 0;
    /// Since the last line of a dump.
    std::size_t quiet_lines_ = kLinesAfterDump;
    bool has_optional_failure_ = false;
    bool shows_tensorflow_ = false;
    bool shows_jax_ = false;
};

} // namespace

bool Dump::has_details() const {
    return !regions.empty() || in_use || std::ranges::any_of(bins, [](const auto& bin) { return bin.has_value(); });
}

bool mentions_dump(std::string_view text) {
    return std::ranges::any_of(kDumpOpeners, [&](std::string_view words) { return contains_words(text, words); });
}

FailureLog read_failure_log(Input& input) {
    // The search for the dump may have passed over the log's start, whose lines are then uncounted.
    const bool counts_lines = input.position() <= kByteOrderMark.size();
    DumpCollector collector;
    LineReader lines(input, LineReader::Zeros::AreText);
    std::uint64_t start = input.position();
    for (std::optional<std::string_view> line; (line = lines.next()); start = input.position()) {
        if (!collector.is_attentive() && !mentions_dump(*line)) {
            continue;
        }
        const std::string place = counts_lines ? line_place(lines.number()) : fmt::format("byte {}", start);
        // Notebooks and log services keep several lines in one string.
        constexpr std::string_view kEscapedLineEnd = "\\n";
        for (std::string_view rest = *line; !rest.empty();) {
            const std::string_view piece = rest.substr(0, rest.find(kEscapedLineEnd));
            const bool is_whole = piece.size() < rest.size() || lines.is_terminated();
            at_place(place, [&] { collector.take(LogMessage(piece, is_whole), place); });
            rest.remove_prefix(std::min(rest.size(), piece.size() + kEscapedLineEnd.size()));
        }
    }
    return std::move(collector).finish();
}

} // namespace allocsim::xla
