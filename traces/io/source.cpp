#include "traces/io/source.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/quantities.hpp"
#include "traces/base/text.hpp"
#include "traces/io/decoder.hpp"
#include "traces/io/file_handle.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace allocsim {
namespace {

class FileSource final : public Source {
public:
    FileSource(const std::string& path, Progress progress)
        : owned_(path == "-" ? nullptr : std::fopen(path.c_str(), "rb")), file_(path == "-" ? stdin : owned_.get()),
          progress_(std::move(progress)) {
        if (file_ == nullptr) {
            throw SourceError(fmt::format("cannot open it: {}; check the path", last_error()));
        }
        struct stat status{};
        if (fstat(fileno(file_), &status) == 0 && S_ISREG(status.st_mode)) {
            size_ = static_cast<std::uint64_t>(status.st_size);
        }
        if (S_ISDIR(status.st_mode)) {
            throw SourceError("cannot read it: this is a folder (a directory), not a file; name a file in it");
        }
    }

    [[nodiscard]] std::FILE* seekable_file() const override { return owned_ && size_ > 0 ? file_ : nullptr; }
    [[nodiscard]] std::uint64_t stored_bytes() const override { return std::max(position_, size_); }

    std::size_t read(std::span<char> buffer) override {
        const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_);
        if (std::ferror(file_) != 0) {
            throw SourceError(fmt::format("cannot read it at byte {}: {}", position_ + count, last_error()));
        }
        position_ += count;
        if (progress_) {
            progress_(position_, size_);
        }
        return count;
    }

private:
    FileHandle owned_;
    std::FILE* file_;
    Progress progress_;
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
};

/// Shows its first bytes before any is read. A pipe cannot be rewound to look at them.
class PeekedSource final : public Source {
public:
    explicit PeekedSource(std::unique_ptr<Source> source) : source_(std::move(source)) {
        unread_.resize(source_->read(unread_));
    }

    [[nodiscard]] std::string_view magic() const { return unread_; }
    [[nodiscard]] bool is_compressed() const override { return source_->is_compressed(); }
    [[nodiscard]] std::FILE* seekable_file() const override { return source_->seekable_file(); }
    [[nodiscard]] std::uint64_t stored_bytes() const override { return source_->stored_bytes(); }

    std::size_t read(std::span<char> buffer) override {
        const std::size_t peeked = unread_.copy(buffer.data(), buffer.size());
        unread_.erase(0, peeked);
        return peeked + source_->read(buffer.subspan(peeked));
    }

private:
    std::unique_ptr<Source> source_;
    std::string unread_ = std::string(kArchiveMagicLength, '\0');
};

/// Feeds a decoder, and notices an archive that stops inside a frame or holds too much.
class ArchiveSource final : public Source {
public:
    explicit ArchiveSource(std::unique_ptr<PeekedSource> file)
        : magic_(file->magic()), file_(std::move(file)), decoder_(make_decoder(magic_)) {}

    [[nodiscard]] bool is_compressed() const override { return true; }
    [[nodiscard]] std::uint64_t stored_bytes() const override { return file_->stored_bytes(); }

    std::size_t read(std::span<char> buffer) override {
        std::span<char> room = buffer;
        while (!room.empty() && (fetch() || !between_frames_)) {
            try {
                decode(room);
            } catch (const InputError& error) {
                throw SourceError(fmt::format("byte {}", fetched_ - pending_.size()), error);
            }
        }
        return buffer.size() - room.size();
    }

private:
    /// Returns false at the end of the file.
    bool fetch() {
        while (true) {
            if (between_frames_) { // Tapes and block devices pad a file with zeros.
                pending_ = {std::ranges::find_if(pending_, [](char c) { return c != 0; }), pending_.end()};
            }
            if (!pending_.empty()) {
                return true;
            }
            pending_ = std::span(chunk_).first(file_->read(chunk_));
            fetched_ += pending_.size();
            if (pending_.empty()) {
                return false;
            }
        }
    }

    void decode(std::span<char>& room) {
        const bool is_starved = pending_.empty();
        const std::size_t room_before = room.size();
        between_frames_ = decoder_->decode(pending_, room);
        if (is_starved && !between_frames_ && room.size() == room_before) {
            decoder_->refuse_as_damaged("it is truncated");
        }
        produced_ += room_before - room.size();
        check_expansion(decoder_->name(), produced_, fetched_);
        const bool is_suspect = produced_ > kLeastCountedArchive + kMostExpansion * (fetched_ - pending_.size());
        if (is_suspect && fetched_ <= chunk_.size() && !std::exchange(has_looked_ahead_, true)) {
            look_ahead();
        }
    }

    /// Decodes the first chunk to no purpose but its size, so that a bomb is refused before a reader has filled the
    /// memory with its start.
    void look_ahead() {
        const std::unique_ptr<Decoder> scout = make_decoder(magic_);
        std::vector<char> discarded(kLeastCountedArchive);
        std::uint64_t size = 0;
        for (std::span<char> rest = std::span(chunk_).first(fetched_); !rest.empty();) {
            std::span<char> room = discarded;
            const bool has_frame_ended = scout->decode(rest, room);
            size += discarded.size() - room.size();
            check_expansion(decoder_->name(), size, fetched_);
            if (has_frame_ended && !rest.empty() && rest.front() == 0) {
                break;
            }
        }
    }

    std::string magic_;
    std::unique_ptr<Source> file_;
    std::unique_ptr<Decoder> decoder_;
    std::vector<char> chunk_ = std::vector<char>(kLeastCountedArchive);
    std::span<char> pending_;
    std::uint64_t fetched_ = 0;
    std::uint64_t produced_ = 0;
    bool between_frames_ = false;
    bool has_looked_ahead_ = false;
};

} // namespace

std::unique_ptr<Source> open_source(const std::string& path, Progress progress) {
    return decompressed(std::make_unique<FileSource>(path, std::move(progress)));
}

std::unique_ptr<Source> decompressed(std::unique_ptr<Source> source) {
    auto file = std::make_unique<PeekedSource>(std::move(source));
    if (is_archive(file->magic())) {
        return std::make_unique<ArchiveSource>(std::move(file));
    }
    return file;
}

void check_expansion(std::string_view kind, std::uint64_t size, std::uint64_t stored) {
    if (size > kMostDecompressed) {
        throw InputError(fmt::format("the {} archive holds more than {}, the limit; decompress it first", kind,
                                     format_size(Bytes{kMostDecompressed})));
    }
    if (size > most_decompressed(stored)) {
        throw InputError(fmt::format("the {} archive expands to over {} MiB and more than {} times its size, the "
                                     "limit; if it is a real recording, decompress it first",
                                     kind, most_decompressed(0) >> 20U, kMostExpansion));
    }
}

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : printable(path); }

} // namespace allocsim
