#include "traces/io/output.hpp"

#include "traces/io/file_handle.hpp"
#include "traces/support/errors.hpp"
#include "traces/support/text.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <filesystem>
#include <vector>

namespace allocsim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChunk = std::size_t{128} * 1024;
constexpr std::string_view kGzipSuffix = ".gz";
constexpr std::string_view kZstdSuffix = ".zst";

/// Writes beside the target and renames, except to what cannot be replaced, such as a pipe.
class FileOutput final : public Output {
public:
    explicit FileOutput(const std::string& path) : name_(path == "-" ? "standard output" : printable(path)) {
        if (path == "-" || path == "/dev/stdout") {
            return;
        }
        std::error_code ignored;
        const fs::file_status status = fs::status(path, ignored);
        if (!fs::exists(status) || fs::is_regular_file(status)) {
            target_ = fs::exists(status) ? fs::canonical(path) : fs::path(path);
            partial_ = fs::path(target_).replace_filename(
                fmt::format(".{:.100}.{}.part", target_.filename().string(), getpid()));
        }
        owned_.reset(std::fopen(partial_.empty() ? path.c_str() : partial_.c_str(), "wb"));
        file_ = owned_.get();
        check(file_ != nullptr);
        if (fs::is_regular_file(status)) {
            fs::permissions(partial_, status.permissions(), ignored);
        }
    }
    FileOutput(const FileOutput&) = delete;
    FileOutput& operator=(const FileOutput&) = delete;
    ~FileOutput() override {
        std::error_code ignored;
        fs::remove(partial_, ignored);
    }

    void write(std::string_view bytes) override {
        check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
    }

    void commit() override {
        check(owned_ ? std::fclose(owned_.release()) == 0 : std::fflush(file_) == 0);
        check(partial_.empty() || std::rename(partial_.c_str(), target_.c_str()) == 0);
    }

private:
    void check(bool succeeded) const {
        if (!succeeded) {
            throw MachineError(fmt::format("cannot write {}: {}", name_, last_error()));
        }
    }

    std::string name_;
    fs::path target_;
    fs::path partial_;
    FileHandle owned_;
    std::FILE* file_ = stdout;
};

class GzipOutput final : public Output {
public:
    explicit GzipOutput(const std::string& path) : file_(path) {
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
        for (std::size_t at = 0; at < bytes.size(); at += kChunk) {
            encode(bytes.substr(at, kChunk), Z_NO_FLUSH);
        }
    }

    void commit() override {
        encode({}, Z_FINISH);
        file_.commit();
    }

private:
    void encode(std::string_view bytes, int flush) {
        stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream_.avail_in = static_cast<uInt>(bytes.size());
        do {
            stream_.next_out = reinterpret_cast<Bytef*>(chunk_.data());
            stream_.avail_out = kChunk;
            deflate(&stream_, flush);
            file_.write({chunk_.data(), kChunk - stream_.avail_out});
        } while (stream_.avail_out == 0);
    }

    FileOutput file_;
    z_stream stream_{};
    std::vector<char> chunk_ = std::vector<char>(kChunk);
};

class ZstdOutput final : public Output {
public:
    explicit ZstdOutput(const std::string& path) : file_(path) {
        if (!context_) {
            throw std::bad_alloc();
        }
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    }

    void write(std::string_view bytes) override { encode(bytes, ZSTD_e_continue); }

    void commit() override {
        encode({}, ZSTD_e_end);
        file_.commit();
    }

private:
    void encode(std::string_view bytes, ZSTD_EndDirective directive) {
        ZSTD_inBuffer from{bytes.data(), bytes.size(), 0};
        std::size_t unflushed = 0;
        do {
            ZSTD_outBuffer to{chunk_.data(), kChunk, 0};
            unflushed = ZSTD_compressStream2(context_.get(), &to, &from, directive);
            if (ZSTD_isError(unflushed) != 0) {
                throw MachineError(fmt::format("cannot compress the output: {}", ZSTD_getErrorName(unflushed)));
            }
            file_.write({chunk_.data(), to.pos});
        } while (from.pos < from.size || (directive == ZSTD_e_end && unflushed > 0));
    }

    FileOutput file_;
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::vector<char> chunk_ = std::vector<char>(kChunk);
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
