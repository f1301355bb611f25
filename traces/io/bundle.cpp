#include "traces/io/bundle.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/text.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <unistd.h>

#include <clocale>
#include <exception>
#include <optional>

// libarchive only finds the files. A tar's compression is undone before it; decoder.cpp says why.

namespace allocsim {
namespace {

constexpr std::size_t kTarBlock = 512;
constexpr std::size_t kBundleChunk = std::size_t{64} << 10U;

bool is_zip(std::string_view head) { return head.starts_with("PK\x03\x04"); }

bool is_tar(std::string_view head) {
    using namespace std::string_view_literals;
    return head.size() >= kTarBlock && head.substr(256).starts_with("\0ustar"sv);
}

/// libarchive gives names in the locale's encoding, and none that it lacks.
int read_header_in_utf8(archive* bundle, archive_entry** entry) {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr); // NOLINT(misc-misplaced-const)
    locale_t usual = uselocale(utf8);
    const int status = archive_read_next_header(bundle, entry);
    uselocale(usual);
    return status;
}

/// One zip or tar, file by file.
class BundleReader {
public:
    explicit BundleReader(Input& input) : input_(input), is_zip_(is_zip(input.window())) {
        if (!archive_) {
            throw std::bad_alloc();
        }
        if (is_zip_) {
            open_zip();
        } else {
            archive_read_support_format_tar(archive_.get());
            archive_read_set_options(archive_.get(), "read_concatenated_archives");
            check(archive_read_open(archive_.get(), this, nullptr, fetch, nullptr) == ARCHIVE_OK);
        }
    }
    BundleReader(const BundleReader&) = delete;
    BundleReader& operator=(const BundleReader&) = delete;

    [[nodiscard]] std::string_view kind() const { return is_zip_ ? "zip" : "tar"; }

    /// Moves to the next file, and returns its path.
    std::optional<std::string> next() {
        archive_entry* entry = nullptr;
        do {
            const int status = read_header_in_utf8(archive_.get(), &entry);
            if (status == ARCHIVE_EOF) {
                check_end();
                return std::nullopt;
            }
            // A name in an unknown encoding gets a warning.
            check(status == ARCHIVE_OK || status == ARCHIVE_WARN);
        } while (archive_entry_filetype(entry) == AE_IFDIR);
        if (archive_entry_is_encrypted(entry) != 0) {
            throw SourceError("the zip archive is encrypted; unpack it, and give the trace inside");
        }
        const char* path = archive_entry_pathname(entry);
        return path != nullptr ? path : "unnamed";
    }

    /// Of the current file, as `Source::read`.
    std::size_t read(std::span<char> buffer) {
        std::size_t filled = 0;
        for (la_ssize_t count = 1; count > 0 && filled < buffer.size(); filled += static_cast<std::size_t>(count)) {
            count = archive_read_data(archive_.get(), &buffer[filled], buffer.size() - filled);
            check(count >= 0);
        }
        return filled;
    }

private:
    /// By the directory at its end. Read from the front, a file with a damaged header would be skipped in silence.
    void open_zip() {
        archive_read_support_format_zip_seekable(archive_.get());
        int status = ARCHIVE_OK;
        if (std::FILE* file = input_.source().seekable_file()) {
            lseek(fileno(file), 0, SEEK_SET);
            status = archive_read_open_fd(archive_.get(), fileno(file), kBundleChunk);
        } else {
            std::size_t size = 0;
            while (size == bytes_.size()) {
                size += input_.read(bytes_.extend(kBundleChunk));
            }
            status = archive_read_open_memory(archive_.get(), bytes_.data(), size);
        }
        if (status != ARCHIVE_OK) {
            refuse("it is truncated, or lacks its directory");
        }
    }

    static la_ssize_t fetch(archive* /*unused*/, void* self, const void** buffer) {
        auto& reader = *static_cast<BundleReader*>(self);
        try {
            reader.bytes_.pad_to(kBundleChunk);
            *buffer = reader.bytes_.data();
            return static_cast<la_ssize_t>(reader.input_.read(reader.bytes_.values()));
        } catch (...) { // Nothing may be thrown through C.
            reader.failure_ = std::current_exception();
            return -1;
        }
    }

    /// A tar that is cut between two files lacks only the zeros that end it.
    void check_end() const {
        check(!failure_);
        const la_int64_t end = archive_filter_bytes(archive_.get(), 0) - archive_read_header_position(archive_.get());
        if (!is_zip_ && end < la_int64_t{kTarBlock}) {
            refuse("it is truncated");
        }
    }

    void check(bool succeeded) const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        if (!succeeded) {
            const char* cause = archive_error_string(archive_.get());
            refuse(cause != nullptr ? printable(trim(cause)) : "it is truncated");
        }
    }

    [[noreturn]] void refuse(std::string_view cause) const {
        throw SourceError(fmt::format("the {} archive is damaged: {}; copy or record it again", kind(), cause));
    }

    Input& input_;
    bool is_zip_;
    /// A piece of a tar, or all of a zip that is not a plain file.
    Column<char> bytes_;
    std::exception_ptr failure_;
    std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
};

/// Gives what a function reads. A checksum may follow the bytes, as for compressed ones.
class BundledSource final : public Source {
public:
    explicit BundledSource(std::function<std::size_t(std::span<char>)> read) : read_(std::move(read)) {}

    [[nodiscard]] bool is_compressed() const override { return true; }
    std::size_t read(std::span<char> buffer) override { return read_(buffer); }

private:
    std::function<std::size_t(std::span<char>)> read_;
};

class BundleWalk {
public:
    BundleWalk(const Source& outermost, const std::function<void(const std::string&, Input&)>& visit)
        : outermost_(outermost), visit_(visit) {}

    void walk(Input& bundle, const std::string& folder, unsigned depth) {
        if (depth > kDeepestBundle) {
            throw InputError(
                fmt::format("archives are nested more than {} deep, the limit; unpack it", kDeepestBundle));
        }
        BundleReader reader(bundle);
        while (const std::optional<std::string> path = reader.next()) {
            at_place(printable(*path), [&] { read_file(reader, folder + *path, depth); });
        }
    }

private:
    void read_file(BundleReader& reader, const std::string& path, unsigned depth) {
        const std::unique_ptr<Source> source =
            decompressed(std::make_unique<BundledSource>([&](std::span<char> buffer) { return reader.read(buffer); }));
        // All layers and files share one limit, since theirs would multiply.
        Input content(std::make_unique<BundledSource>([&](std::span<char> buffer) {
            const std::size_t count = source->read(buffer);
            unpacked_ += count;
            try {
                check_expansion(reader.kind(), unpacked_, outermost_.stored_bytes());
            } catch (const InputError& error) {
                throw SourceError(error.what());
            }
            return count;
        }));
        if (is_bundle(content.window())) {
            walk(content, path + '/', depth + 1);
        } else {
            visit_(path, content);
        }
        content.check_archive();
    }

    const Source& outermost_;
    const std::function<void(const std::string&, Input&)>& visit_;
    std::uint64_t unpacked_ = 0;
};

} // namespace

bool is_bundle(std::string_view head) { return is_zip(head) || is_tar(head); }

void for_each_bundled_file(Input& bundle, const std::function<void(const std::string&, Input&)>& visit) {
    BundleWalk(bundle.source(), visit).walk(bundle, "", 1);
}

} // namespace allocsim
