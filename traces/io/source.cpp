#include "traces/io/source.hpp"

#include "traces/io/file_handle.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <vector>

namespace allocsim {
namespace {

constexpr std::size_t kMagicLength = 4;
constexpr std::size_t kArchiveChunk = std::size_t{128} * 1024;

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
        unread_.resize(kMagicLength);
        unread_.resize(read_file(unread_));
    }

    /// The first bytes, before any is read. A pipe cannot be rewound to look at them.
    [[nodiscard]] std::string_view magic() const { return unread_; }

    std::size_t read(std::span<char> buffer) override {
        const std::size_t peeked = unread_.copy(buffer.data(), buffer.size());
        unread_.erase(0, peeked);
        return peeked + read_file(buffer.subspan(peeked));
    }

private:
    std::size_t read_file(std::span<char> buffer) {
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

    FileHandle owned_;
    std::FILE* file_;
    Progress progress_;
    std::string unread_;
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
};

/// Feeds a decoder, and notices an archive that stops inside a frame.
class ArchiveSource : public Source {
public:
    ArchiveSource(std::unique_ptr<Source> file, std::string_view kind) : file_(std::move(file)), kind_(kind) {}

    [[nodiscard]] bool is_compressed() const final { return true; }

    std::size_t read(std::span<char> buffer) final {
        std::span<char> room = buffer;
        while (!room.empty()) {
            if (pending_.empty()) {
                pending_ = std::span(chunk_).first(file_->read(chunk_));
                fetched_ += pending_.size();
            }
            const bool starved = pending_.empty();
            if (starved && between_frames_) {
                break;
            }
            const std::size_t room_before = room.size();
            between_frames_ = decode(pending_, room);
            if (starved && !between_frames_ && room.size() == room_before) {
                fail("it is truncated");
            }
        }
        return buffer.size() - room.size();
    }

protected:
    /// Advances both spans, and returns whether a frame has just ended.
    virtual bool decode(std::span<char>& input, std::span<char>& output) = 0;

    [[noreturn]] void fail(std::string_view cause) const {
        throw SourceError(fmt::format("byte {}: the {} archive is damaged: {}; copy or record it again",
                                      fetched_ - pending_.size(), kind_, cause));
    }

private:
    std::unique_ptr<Source> file_;
    std::string_view kind_;
    std::vector<char> chunk_ = std::vector<char>(kArchiveChunk);
    std::span<char> pending_;
    std::uint64_t fetched_ = 0;
    bool between_frames_ = false;
};

class GzipSource final : public ArchiveSource {
public:
    explicit GzipSource(std::unique_ptr<Source> file) : ArchiveSource(std::move(file), "gzip") {
        if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) { // 16 selects the gzip wrapper.
            throw std::bad_alloc();
        }
    }
    GzipSource(const GzipSource&) = delete;
    GzipSource& operator=(const GzipSource&) = delete;
    ~GzipSource() override { inflateEnd(&stream_); }

private:
    bool decode(std::span<char>& input, std::span<char>& output) override {
        const auto room = static_cast<uInt>(std::min(output.size(), kArchiveChunk));
        stream_.next_in = reinterpret_cast<Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        stream_.next_out = reinterpret_cast<Bytef*>(output.data());
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        input = input.last(stream_.avail_in);
        output = output.subspan(room - stream_.avail_out);
        if (status == Z_STREAM_END) {
            inflateReset(&stream_);
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            fail(stream_.msg != nullptr ? stream_.msg : zError(status));
        }
        return status == Z_STREAM_END;
    }

    z_stream stream_{};
};

class ZstdSource final : public ArchiveSource {
public:
    explicit ZstdSource(std::unique_ptr<Source> file) : ArchiveSource(std::move(file), "zstd") {
        if (!context_) {
            throw std::bad_alloc();
        }
        // Accept archives made with `zstd --long=31`.
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }

private:
    bool decode(std::span<char>& input, std::span<char>& output) override {
        ZSTD_inBuffer from{input.data(), input.size(), 0};
        ZSTD_outBuffer to{output.data(), output.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
        input = input.subspan(from.pos);
        output = output.subspan(to.pos);
        if (ZSTD_isError(status) != 0) {
            fail(ZSTD_getErrorName(status));
        }
        return status == 0;
    }

    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

bool is_zstd(std::string_view magic) {
    // pzstd starts with a skippable frame.
    const bool is_skippable = magic.ends_with("\x2a\x4d\x18") && (static_cast<unsigned char>(magic[0]) >> 4U) == 5;
    return magic == "\x28\xb5\x2f\xfd" || is_skippable;
}

} // namespace

std::unique_ptr<Source> open_source(const std::string& path, Progress progress) {
    auto file = std::make_unique<FileSource>(path, std::move(progress));
    if (file->magic().starts_with("\x1f\x8b")) {
        return std::make_unique<GzipSource>(std::move(file));
    }
    if (is_zstd(file->magic())) {
        return std::make_unique<ZstdSource>(std::move(file));
    }
    return file;
}

} // namespace allocsim
