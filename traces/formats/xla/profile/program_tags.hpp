#pragma once

#include "traces/formats/xla/profile/space.hpp"

#include <set>

namespace allocsim::xla {

/// XLA asks for all of a program's temporaries as one block. This knows such blocks by their size and their call.
class ProgramTagger {
public:
    /// It adds to the profile's tags.
    explicit ProgramTagger(Profile& profile);

    /// Those blocks, and the others that a compiled function's call made. The events are one allocator's, in order.
    void tag_all(std::span<AllocatorEvent> events);
    /// For a request of which only the rounded size is known; 0 unless just one program's heap has that.
    std::uint32_t tag_for_failure(Bytes request);

    /// What the tagged heaps hold.
    std::vector<BlockContents> contents() && { return std::move(contents_); }

private:
    std::uint32_t tag_of(const ProfiledProgram& program);
    [[nodiscard]] const ProfiledProgram* program_for(const std::string& function, Bytes size) const;

    Profile& profile_;
    std::map<Bytes, std::vector<const ProfiledProgram*>> by_size_;
    std::map<std::string, std::size_t> name_counts_;
    std::map<const ProfiledProgram*, std::uint32_t> tags_;
    std::vector<BlockContents> contents_;
};

} // namespace allocsim::xla
