#include "traces/io/output.hpp"

#include "traces/base/text.hpp"
#include "traces/io/file_output.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <utility>
#include <vector>

namespace allocsim {
namespace {

constexpr std::size_t kChunk = std::size_t{128} * 1024;
constexpr std::string_view kGzipSuffix = ".gz";
constexpr std::string_view kZstdSuffix = ".zst";

class ArchiveOutput : public Output {
public:
    explicit ArchiveOutput(const std::string& path) : file_(path) {}

    void finish() final {
        if (!std::exchange(is_finished_, true)) {
            end_archive();
            file_.finish();
        }
    }

    void commit() final {
        finish();
        file_.commit();
    }

protected:
    virtual void end_archive() = 0;

    /// Where to encode `kChunk` bytes.
    char* chunk() { return chunk_.data(); }
    void write_chunk(std::size_t size) { file_.write({chunk_.data(), size}); }

private:
    FileOutput file_;
    std::vector<char> chunk_ = std::vector<char>(kChunk);
    bool is_finished_ = false;
};

class GzipOutput final : public ArchiveOutput {
public:
    explicit GzipOutput(const std::string& path) : ArchiveOutput(path) {
        constexpr int kMemoryLevel = 8;
        if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, kMemoryLevel,
                         Z_DEFAULT_STRATEGY) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    GzipOutput(const GzipOutput&) = delete;
    GzipOutput& operator=(const GzipOutput&) = delete;
    ~GzipOutput() override { deflateEnd(&stream_); }

    void write(std::string_view bytes) override {
        for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kChunk))) {
            encode(bytes.substr(0, kChunk), Z_NO_FLUSH);
        }
    }

private:
    void end_archive() override { encode({}, Z_FINISH); }

    void encode(std::string_view bytes, int flush) {
        stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream_.avail_in = static_cast<uInt>(bytes.size());
        do {
            stream_.next_out = reinterpret_cast<Bytef*>(chunk());
            stream_.avail_out = kChunk;
            deflate(&stream_, flush);
            write_chunk(kChunk - stream_.avail_out);
        } while (stream_.avail_out == 0);
    }

    z_stream stream_{};
};

class ZstdOutput final : public ArchiveOutput {
public:
    explicit ZstdOutput(const std::string& path) : ArchiveOutput(path) {
        if (!context_) {
            throw std::bad_alloc();
        }
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    }

    void write(std::string_view bytes) override { encode(bytes, ZSTD_e_continue); }

private:
    void end_archive() override { encode({}, ZSTD_e_end); }

    void encode(std::string_view bytes, ZSTD_EndDirective directive) {
        ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
        std::size_t unflushed = 0;
        do {
            ZSTD_outBuffer to{chunk(), kChunk, 0};
            unflushed = ZSTD_compressStream2(context_.get(), &to, &from, directive);
            if (ZSTD_getErrorCode(unflushed) == ZSTD_error_memory_allocation) {
                throw std::bad_alloc();
            }
            if (ZSTD_isError(unflushed) != 0) {
                throw MachineError(fmt::format("cannot compress the output: {}", ZSTD_getErrorName(unflushed)));
            }
            write_chunk(to.pos);
        } while (from.pos < from.size || (directive != ZSTD_e_continue && unflushed > 0));
    }

    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

} // namespace

std::unique_ptr<Output> open_output(const std::string& path) {
    const std::string name = to_lower(path);
    if (name.ends_with(kGzipSuffix)) {
        return std::make_unique<GzipOutput>(path);
    }
    if (name.ends_with(kZstdSuffix)) {
        return std::make_unique<ZstdOutput>(path);
    }
    return std::make_unique<FileOutput>(path);
}

std::string without_compression_suffix(std::string_view path) {
    const std::string name = to_lower(path);
    const bool is_compressed = name.ends_with(kGzipSuffix) || name.ends_with(kZstdSuffix);
    return name.substr(0, is_compressed ? name.rfind('.') : name.size());
}

} // namespace allocsim
