#include "traces/formats/xla/profile/program_tags.hpp"

#include "traces/formats/xla/program/program.hpp"
#include "traces/model/bfc_sizes.hpp"

#include <fmt/format.h>
#include <ranges>

namespace allocsim::xla {
namespace {

/// `<lambda>` is compiled as `jit__lambda_`.
std::string letters_of(std::string_view name) {
    std::string letters;
    std::ranges::copy_if(name, std::back_inserter(letters), [](unsigned char c) { return std::isalnum(c) != 0; });
    return letters;
}

const ProgramFacts& facts_of(const ProfiledProgram& program) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): every program's trace has them.
    return *program.loaded.trace.header.facts.program;
}

} // namespace

ProgramTagger::ProgramTagger(Profile& profile) : profile_(profile) {
    for (const ProfiledProgram& program : profile.programs) {
        by_size_[facts_of(program).heap_size].push_back(&program);
        ++name_counts_[facts_of(program).name];
    }
}

void ProgramTagger::tag_all(std::span<AllocatorEvent> events) {
    std::map<std::pair<std::uint32_t, Bytes>, const ProfiledProgram*> known;
    std::set<std::uint32_t> served_calls;
    // The last first, since a call asks for its temporaries after its results, which may be as large.
    for (AllocatorEvent& event : std::views::reverse(events)) {
        const std::uint32_t function = profile_.calls[event.call];
        event.tag = event.tag == 0 ? function : event.tag;
        if (!event.is_alloc || !by_size_.contains(event.requested)) {
            continue;
        }
        const auto [entry, is_new] = known.try_emplace({function, event.requested});
        entry->second = is_new ? program_for(profile_.tags[function], event.requested) : entry->second;
        if (entry->second != nullptr && (event.call == 0 || served_calls.insert(event.call).second)) {
            event.tag = tag_of(*entry->second);
        }
    }
}

std::uint32_t ProgramTagger::tag_for_failure(Bytes request) {
    const auto first = by_size_.upper_bound(saturating_sub(request, bfc::kGranule));
    const bool is_only =
        first != by_size_.end() && std::next(first) == by_size_.upper_bound(request) && first->second.size() == 1;
    return is_only ? tag_of(*first->second.front()) : 0;
}

std::uint32_t ProgramTagger::tag_of(const ProfiledProgram& program) {
    const auto [entry, is_new] = tags_.try_emplace(&program, static_cast<std::uint32_t>(profile_.tags.size()));
    if (is_new) {
        const std::string& name = facts_of(program).name;
        const std::string number = program.device.substr(program.device.rfind(':') + 1);
        profile_.tags.push_back("temporaries of " +
                                (name_counts_[name] > 1 ? fmt::format("{}({})", name, number) : name));
        contents_.push_back({profile_.tags.back(), program.device, parts_at_peak(program.loaded.trace)});
    }
    return entry->second;
}

/// Outside a call only the size tells, so it must be one that an array is unlikely to have.
const ProfiledProgram* ProgramTagger::program_for(const std::string& function, Bytes size) const {
    const std::vector<const ProfiledProgram*>& programs = by_size_.at(size);
    if (function.empty()) {
        return programs.size() == 1 && size >= 1_MiB && !is_multiple(size, 4_KiB) ? programs.front() : nullptr;
    }
    const std::string letters = letters_of(function);
    const auto found = std::ranges::find_if(programs, [&](const ProfiledProgram* program) {
        return letters_of(facts_of(*program).name).ends_with(letters);
    });
    return found != programs.end() ? *found : nullptr;
}

} // namespace allocsim::xla
