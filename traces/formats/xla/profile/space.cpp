#include "traces/formats/xla/profile/space.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/formats/xla/profile/threads.hpp"
#include "traces/formats/xla/program/program.hpp"
#include "traces/io/second_reading.hpp"
#include "traces/model/devices.hpp"

#include <fmt/format.h>

namespace allocsim::xla {
namespace {

// The numbers of fields.
constexpr std::uint32_t kPlaneOfSpace = 1;
enum class PlaneField : std::uint32_t { Id = 1, Name, Line, EventEntry, StatEntry, Stat };
enum class EntryField : std::uint32_t { Key = 1, Metadata };
enum class MetadataField : std::uint32_t { Name = 2, Stat = 5 };
constexpr std::uint32_t kBytesOfStat = 6;

/// Allocator events are here, even those of GPUs.
constexpr std::string_view kHostPlane = "/host:CPU";
constexpr std::string_view kProgramsPlane = "/host:metadata";
constexpr std::string_view kGpuPlane = "/device:GPU:";

/// `jit_step(17)` becomes `program:jit_step:17`.
std::string program_device(std::string_view name) {
    std::string device = printable(folded(name.substr(0, kLongestLabel)));
    std::erase(device, ')');
    std::ranges::replace(device, '(', ':');
    return std::string(kProgramPrefix) + device;
}

/// A plane's events come before the names that they use, so its lines are put aside and read last.
class PlaneReader {
public:
    PlaneReader(Input& input, Profile& profile, std::uint64_t& position)
        : input_(input), profile_(profile), position_(position), kept_(std::make_unique<SecondReading>(input)),
          threads_(profile, names_) {}

    void read(ProtoStream plane) {
        while (const std::optional<ProtoField> field = plane.next()) {
            position_ = input_.position();
            if (field->type == ProtoField::Type::Delimited) {
                take(static_cast<PlaneField>(field->number), plane);
            }
        }
        if (is_gpu()) {
            add_gpu();
        }
        Input again(std::move(kept_));
        for (const auto& [offset, length] : lines_) {
            const std::uint64_t start = again.position();
            try {
                threads_.read_line(ProtoStream(again, length));
            } catch (const InputError&) {
                position_ = offset + (again.position() - start);
                throw;
            }
        }
    }

private:
    [[nodiscard]] bool is_host() const { return name_.empty() || name_.starts_with(kHostPlane); }
    [[nodiscard]] bool is_gpu() const { return name_.starts_with(kGpuPlane); }

    void take(PlaneField field, ProtoStream& plane) {
        if (field == PlaneField::Name) {
            name_ = plane.content().substr(0, kLongestLabel);
        } else if (field == PlaneField::Line && is_host()) {
            if (lines_.size() == kMostProfiledThreads) {
                throw InputError("the profile has more than " + count_of(kMostProfiledThreads, "thread") +
                                 ", the limit");
            }
            lines_.emplace_back(input_.position(), plane.content_length());
            kept_->keep(plane.content_length());
        } else if (field == PlaneField::Stat && is_gpu()) {
            stats_.emplace_back(plane.content().substr(0, kLongestLabel));
        } else if ((field == PlaneField::EventEntry && (is_host() || name_ == kProgramsPlane)) ||
                   (field == PlaneField::StatEntry && (is_host() || is_gpu()))) {
            take_entry(field, ProtoMessage(plane.content()));
        }
    }

    void take_entry(PlaneField field, const ProtoMessage& entry) {
        const std::uint64_t key = entry.find(raw(EntryField::Key)).value;
        const ProtoMessage metadata(entry.find(raw(EntryField::Metadata)).bytes);
        const std::string_view name = metadata.find(raw(MetadataField::Name)).bytes;
        // A GPU's plane has a long text for each kernel, and none that matters here.
        constexpr std::size_t kLongestGpuName = 32;
        if (field == PlaneField::EventEntry) {
            is_host() ? threads_.name_event(key, name) : add_program(name, metadata);
        } else if (is_host() || name.size() <= kLongestGpuName) {
            names_.add(key, name);
        }
    }

    /// A program that cannot be read does not spoil the allocators' events.
    void add_program(std::string_view name, ProtoMessage metadata) {
        while (const std::optional<ProtoField> field = metadata.next()) {
            try {
                if (field->number == raw(MetadataField::Stat)) {
                    LoadedTrace loaded = read_program(ProtoMessage(field->bytes).find(kBytesOfStat).bytes);
                    if (!loaded.trace.events.empty()) {
                        profile_.programs.push_back({program_device(name), std::move(loaded)});
                    }
                }
            } catch (const InputError& error) {
                if (profile_.warnings.empty()) {
                    profile_.warnings.push_back(
                        fmt::format("left out the program {}: {}", in_quotes(name), error.what()));
                }
            }
        }
    }

    void add_gpu() {
        Stats stats(names_);
        for (const std::string& stat : stats_) {
            if (stat.size() < kLongestLabel) {
                stats.add(stat);
            }
        }
        if (const std::optional<std::uint64_t> number = parse_digits(name_.substr(kGpuPlane.size()))) {
            const Bytes size{stats.integer(Stat::MemorySize).value_or(0)};
            profile_.gpus[*number] = {size > 0_B && size <= kLargestFigure ? std::optional{size} : std::nullopt,
                                      stats.text(Stat::Vendor) == "AMD"};
        }
    }

    Input& input_;
    Profile& profile_;
    std::uint64_t& position_;
    std::string name_;
    StatNames names_;
    std::vector<std::string> stats_;
    /// The offset and the length of each.
    std::vector<std::pair<std::uint64_t, std::uint64_t>> lines_;
    std::unique_ptr<SecondReading> kept_;
    ThreadReader threads_;
};

} // namespace

bool starts_like_space(std::string_view head) {
    std::optional<ProtoHead> next = proto_head(head);
    if (!next || !next->field.is_delimited(kPlaneOfSpace)) {
        return false;
    }
    do {
        head.remove_prefix(next->length);
        next = proto_head(head);
    } while (next && next->field.number == raw(PlaneField::Id) && next->field.type == ProtoField::Type::Varint);
    if (!next || !next->field.is_delimited(raw(PlaneField::Name))) {
        return false;
    }
    const std::string_view name = head.substr(next->length, next->content_length);
    return name.starts_with('/') || name.starts_with("Task Environment") || name.starts_with("Host ") ||
           name.starts_with("#Chip");
}

Profile read_space(Input& input) {
    Profile profile;
    std::uint64_t position = 0;
    at_position([&] { return fmt::format("byte {}", position); },
                [&] {
                    ProtoStream space(input);
                    while (const std::optional<ProtoField> field = space.next()) {
                        if (field->is_delimited(kPlaneOfSpace)) {
                            PlaneReader(input, profile, position).read(space.nested());
                        }
                        position = input.position();
                    }
                });
    return profile;
}

} // namespace allocsim::xla
