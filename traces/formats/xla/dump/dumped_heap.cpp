#include "traces/formats/xla/dump/dumped_heap.hpp"

#include "traces/base/quantities.hpp"
#include "traces/model/bfc_sizes.hpp"

#include <fmt/format.h>

#include <bit>

namespace allocsim::xla {
namespace {

/// Where the regions go that a cut dump does not show at all: above any that it does.
constexpr Address kUnlistedRegions{2 * raw(kLargestFigure)};

struct ListedRegion {
    AddressRange range;
    std::vector<DumpedChunk> chunks;
};

/// By rising address. Chunks beyond their region's size are of one whose line is missing, as far as they touch.
std::vector<ListedRegion> listed_regions(const Dump& dump) {
    std::vector<ListedRegion> regions;
    for (const DumpedRegion& dumped : dump.regions) {
        bool has_size = dumped.size > 0_B;
        for (const DumpedChunk& chunk : dumped.chunks) {
            if (&chunk == dumped.chunks.data()) {
                regions.push_back({{chunk.range.address, std::max(dumped.size, chunk.range.size)}, {}});
            } else if (!has_size && chunk.range.address == regions.back().range.end()) {
                regions.back().range.size += chunk.range.size;
            } else if (!regions.back().range.contains(chunk.range)) {
                regions.push_back({chunk.range, {}});
                has_size = false;
            }
            regions.back().chunks.push_back(chunk);
        }
    }
    std::ranges::stable_sort(regions, {}, [](const ListedRegion& region) { return region.range.address; });
    Address floor{};
    for (std::size_t index = 0; index < regions.size(); ++index) {
        for (const DumpedChunk& chunk : regions[index].chunks) {
            if (std::exchange(floor, chunk.range.end()) > chunk.range.address) {
                throw InputError(fmt::format("the chunk at {:x} overlaps another or is out of order, so lines of "
                                             "several dumps are mixed; keep only those of one",
                                             raw(chunk.range.address)));
            }
        }
        // If its first chunks were cut out, it began lower than it seems to.
        if (AddressRange& range = regions[index].range; index + 1 < regions.size()) {
            range.size = std::min(range.size, regions[index + 1].range.address - range.address);
        }
    }
    return regions;
}

Bytes scaled(Bytes size, Bytes part, Bytes whole) {
    return part >= whole ? size : Bytes{saturate(Uint128{raw(size)} * raw(part) / raw(whole))};
}

class HeapRebuilder {
public:
    explicit HeapRebuilder(const Dump& dump) : dump_(dump), regions_(listed_regions(dump)) {
        for (const ListedRegion& region : regions_) {
            spanned_ += region.range.size;
            for (const DumpedChunk& chunk : region.chunks) {
                (chunk.is_live ? listed_live_ : listed_free_) += chunk.range.size;
                listed_requested_ += chunk.is_live ? requested_of(chunk.range.size) : 0_B;
                largest_free_ = std::max(largest_free_, chunk.is_live ? 0_B : chunk.range.size);
            }
        }
    }

    DumpedHeap run() && {
        const Bytes pool = pool_size();
        if (pool > spanned_) {
            regions_.push_back({{kUnlistedRegions, pool - spanned_}, {}});
        }
        heap_.limit = std::max(dump_.limit.value_or(pool), pool);
        heap_.missing = pool - listed_live_ - listed_free_;
        const std::optional<Bytes> in_use = dump_.in_use ? dump_.in_use : sum_of_bins(&DumpedBin::granted);
        missing_live_ = in_use ? std::min(saturating_sub(*in_use, listed_live_), heap_.missing) : heap_.missing;
        unplaced_free_ = heap_.missing - missing_live_;
        missing_requested_ =
            saturating_sub(sum_of_bins(&DumpedBin::requested).value_or(Bytes{kMaxUint64}), listed_requested_);
        warn(in_use.has_value());
        for (const ListedRegion& region : regions_) {
            add_region(region);
        }
        heap_.settings = {.grows = grows(pool), .end = dump_.end};
        return std::move(heap_);
    }

private:
    [[nodiscard]] Bytes requested_of(Bytes granted) {
        const auto position = static_cast<std::size_t>(std::bit_width(raw(granted) / raw(bfc::kGranule) / 2));
        const std::optional<DumpedBin>& bin = dump_.bins.at(std::min(position, kBinCount - 1));
        lacks_bins_ = lacks_bins_ || !bin;
        return bin ? std::max(scaled(granted, bin->requested, bin->granted), 1_B) : granted;
    }

    /// Empty unless the log has every bin.
    [[nodiscard]] std::optional<Bytes> sum_of_bins(Bytes DumpedBin::* part) const {
        Bytes sum;
        for (const std::optional<DumpedBin>& bin : dump_.bins) {
            if (!bin) {
                return std::nullopt;
            }
            sum = std::min(sum + (*bin).*part, kLargestFigure);
        }
        return sum;
    }

    /// By the best figure that is left, and at least what is listed.
    [[nodiscard]] Bytes pool_size() const {
        if (dump_.pool) {
            return std::max(*dump_.pool, spanned_);
        }
        Bytes announced;
        for (const DumpedRegion& region : dump_.regions) {
            announced = std::min(announced + region.size, kLargestFigure);
        }
        const Bytes shown = std::max(announced, spanned_);
        const Bytes most = std::max(round_down(dump_.limit.value_or(kLargestFigure), bfc::kGranule), shown);
        const Bytes least = std::max(shown, dump_.in_use.value_or(0_B) + listed_free_);
        if (const std::optional<Bytes> rough = dump_.rough_pool ? dump_.rough_pool : sum_of_bins(&DumpedBin::held)) {
            // Sizes for people have three digits or more.
            const bool shows_more = *rough > least + Bytes{raw(least) / 100};
            return shows_more ? std::max(std::min(bfc::rounded(*rough), most), least) : least;
        }
        return dump_.limit && (least > shown || shown == 0_B) ? std::max(most, least) : least;
    }

    [[nodiscard]] bool grows(Bytes pool) const {
        if (dump_.grows || dump_.end != PoolEnd::None) {
            return dump_.grows.value_or(false);
        }
        // Growth starts from 2 MiB and doubles.
        if (const Bytes next = dump_.next_region.value_or(0_B); next > 2_MiB && !std::has_single_bit(raw(next))) {
            return false;
        }
        return is_host_allocator(dump_.allocator) || dump_.regions.size() > 1 ||
               pool < round_down(heap_.limit, bfc::kGranule);
    }

    void warn(bool knows_live_bytes) {
        std::vector<std::string>& warnings = heap_.warnings;
        if (heap_.missing > 0_B) {
            warnings.push_back(fmt::format(
                "the dump is cut: {} ({}) of the heap are missing from it; {}", count_of(raw(heap_.missing), "byte"),
                format_size(heap_.missing),
                knows_live_bytes
                    ? fmt::format("its totals show that {} of them are live, but not where", format_size(missing_live_))
                    : "they count as live, so the cause may be wrong"));
        }
        if (!dump_.limit) {
            warnings.push_back(fmt::format("the dump is cut before it gives the limit, so that is taken to be the {} "
                                           "that the allocator held; the cause may be wrong",
                                           format_size(heap_.limit)));
        }
        if (lacks_bins_ || (missing_live_ > 0_B && !sum_of_bins(&DumpedBin::requested))) {
            warnings.emplace_back("the dump lacks some of its Bin lines, without which rounding counts as requested; "
                                  "so a cause of capacity may really be rounding");
        }
        if (dump_.in_use && *dump_.in_use < listed_live_) {
            warnings.emplace_back("the dump lists more live bytes than its total, so it may be parts of two dumps");
        }
    }

    void add_region(const ListedRegion& region) {
        heap_.state.segments.push_back({.range = region.range, .order = heap_.state.segments.size()});
        Address next = region.range.address;
        for (const DumpedChunk& chunk : region.chunks) {
            fill({next, chunk.range.address - next});
            if (chunk.is_live) {
                add_block(chunk.range, {requested_of(chunk.range.size)});
            }
            next = chunk.range.end();
        }
        fill({next, region.range.end() - next});
    }

    /// With stand-ins. What the totals show to be free lies between them, in pieces that are too small for the request,
    /// as the real ones were.
    void fill(AddressRange gap) {
        constexpr std::uint64_t kUsualPieces = 16;
        constexpr std::size_t kMostPieces = 100'000;
        const Bytes piece = std::min(std::max(largest_free_, bfc::rounded(Bytes{raw(heap_.missing) / kUsualPieces})),
                                     saturating_sub(dump_.request.value_or(kLargestFigure), bfc::kGranule));
        while (gap.size > 0_B) {
            const Bytes free = std::min({unplaced_free_, piece, saturating_sub(gap.size, 512_B)});
            const bool is_last = free == 0_B || ++pieces_ > kMostPieces;
            const Bytes live = is_last ? gap.size : bfc::kGranule;
            add_block({gap.address, live}, {std::max(scaled(live, missing_requested_, missing_live_), 1_B), true});
            const Bytes taken = is_last ? live : live + free;
            unplaced_free_ -= taken - live;
            gap = {gap.address + taken, gap.size - taken};
        }
    }

    void add_block(AddressRange range, DumpedBlock block) {
        heap_.state.segments.back().blocks.push_back(range);
        heap_.blocks.push_back(block);
    }

    const Dump& dump_;
    std::vector<ListedRegion> regions_;
    DumpedHeap heap_;
    Bytes spanned_;
    Bytes listed_live_;
    Bytes listed_free_;
    Bytes listed_requested_;
    Bytes largest_free_;
    Bytes missing_live_;
    Bytes missing_requested_;
    Bytes unplaced_free_;
    std::size_t pieces_ = 0;
    bool lacks_bins_ = false;
};

} // namespace

DumpedHeap rebuild_heap(const Dump& dump) {
    return at_place("the dump at " + dump.place, [&] {
        DumpedHeap heap = HeapRebuilder(dump).run();
        check_start_state(heap.state);
        return heap;
    });
}

} // namespace allocsim::xla
