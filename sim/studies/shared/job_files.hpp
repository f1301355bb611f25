#pragma once

#include "sim/studies/shared/prepared_trace.hpp"

#include <exception>

namespace allocsim {

/// A file of a job that gave no trace.
struct UnreadableRank {
    /// Ready to print.
    std::string name;
    std::string error;
};

/// The files of one job: those that were named, and all under the folders that were.
class JobFiles {
public:
    /// Throws InputError for a folder that has no file.
    explicit JobFiles(std::span<const TraceSource> given);

    /// Whether a folder was given, or more than one file.
    static bool are_several(std::span<const TraceSource> given);

    /// For a profiler's folder: its one profile, with any log. Anything else stays as it is. Throws InputError.
    static TraceSource only_profile(const TraceSource& given);

    [[nodiscard]] std::size_t size() const { return files_.size(); }
    [[nodiscard]] const TraceSource& source(std::size_t file) const { return files_[file].source; }

    /// Runs `read()`, and keeps an InputError for `settle`. Different files may be read on different threads.
    void attempt(std::size_t file, const std::function<void()>& read);
    /// After every attempt: warns of the ranks that could not be read, and of a folder's files that are no ranks at
    /// all. Throws the first error if nothing could be read.
    [[nodiscard]] std::vector<UnreadableRank> settle(const Listener& listener) const;

    /// Gives a warning that many ranks share only once.
    [[nodiscard]] Listener without_repeats(const Listener& listener) const;

private:
    struct File {
        TraceSource source;
        bool is_named = true;
        std::exception_ptr failure{};
        std::string error{};
    };

    std::vector<File> files_;
    std::vector<std::string> warnings_;
};

} // namespace allocsim
