#pragma once

#include "traces/io/file_handle.hpp"
#include "traces/io/leftover.hpp"
#include "traces/io/output.hpp"

#include <filesystem>
#include <optional>

namespace allocsim {

/// The file that writing to `path` would make or replace: absolute, and past any link, even a dangling one.
std::filesystem::path output_target(const std::string& path);

/// Throws InputError for a file that is write-protected. Renaming would replace it all the same, and root may write to
/// anything.
void refuse_protected(const std::string& path);

/// Writes beside the target and renames, except to what must not be replaced, such as a pipe or an open descriptor.
class FileOutput final : public Output {
public:
    explicit FileOutput(const std::string& path);
    FileOutput(const FileOutput&) = delete;
    FileOutput& operator=(const FileOutput&) = delete;
    ~FileOutput() override;

    void write(std::string_view bytes) override;
    void finish() override;
    void commit() override;

private:
    void open_partial();
    void check(bool succeeded) const;

    std::string name_;
    /// Both are empty when writing in place.
    std::filesystem::path target_;
    std::filesystem::path partial_;
    /// How to reach the file while it has no name of its own.
    std::string unnamed_;
    FileHandle owned_;
    /// Null once it is finished.
    std::FILE* file_ = stdout;
    std::optional<Leftover> leftover_;
};

} // namespace allocsim
