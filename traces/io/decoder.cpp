#include "traces/io/decoder.hpp"

#include "traces/base/limits.hpp"
#include "traces/base/quantities.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <limits>

// Not libarchive (3.6): it does not check gzip's CRC, so a changed size is read without a word; it ends silently at a
// damaged join of two archives; and it cannot be given the window that `zstd --long=31` needs.

namespace allocsim {
namespace {

class GzipDecoder final : public Decoder {
public:
    GzipDecoder() {
        if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) { // 16 selects the gzip wrapper.
            throw std::bad_alloc();
        }
    }
    GzipDecoder(const GzipDecoder&) = delete;
    GzipDecoder& operator=(const GzipDecoder&) = delete;
    ~GzipDecoder() override { inflateEnd(&stream_); }

    [[nodiscard]] std::string_view name() const override { return "gzip"; }

    bool decode(std::span<char>& input, std::span<char>& output) override {
        const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), std::numeric_limits<uInt>::max()));
        stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        stream_.next_out = reinterpret_cast<Bytef*>(output.data());
        stream_.avail_out = room;
        const int status = inflate(&stream_, Z_NO_FLUSH);
        input = input.last(stream_.avail_in);
        output = output.subspan(room - stream_.avail_out);
        if (status == Z_STREAM_END) {
            inflateReset(&stream_);
        } else if (status == Z_MEM_ERROR) {
            throw std::bad_alloc();
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            refuse_as_damaged(stream_.msg != nullptr ? stream_.msg : zError(status));
        }
        return status == Z_STREAM_END;
    }

private:
    z_stream stream_{};
};

class ZstdDecoder final : public Decoder {
public:
    ZstdDecoder() {
        if (!context_) {
            throw std::bad_alloc();
        }
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kLargestWindowLog);
    }

    [[nodiscard]] std::string_view name() const override { return "zstd"; }

    bool decode(std::span<char>& input, std::span<char>& output) override {
        ZSTD_inBuffer from{input.data(), input.size(), 0};
        ZSTD_outBuffer to{output.data(), output.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
        input = input.subspan(from.pos);
        output = output.subspan(to.pos);
        if (ZSTD_isError(status) != 0) {
            fail(status);
        }
        return status == 0;
    }

private:
    [[noreturn]] void fail(std::size_t status) const {
        if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
            throw InputError(fmt::format("the zstd archive asks for a window of more than {}, the limit, and may be "
                                         "damaged; compress the file again with a smaller one",
                                         format_size(Bytes{std::uint64_t{1} << unsigned{kLargestWindowLog}})));
        }
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) {
            throw InputError("the zstd archive asks for a larger window than this process's memory limit allows; "
                             "decompress it first, or compress it without --long");
        }
        refuse_as_damaged(ZSTD_getErrorName(status));
    }

    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class XzDecoder final : public Decoder {
public:
    XzDecoder() { start(); }
    XzDecoder(const XzDecoder&) = delete;
    XzDecoder& operator=(const XzDecoder&) = delete;
    ~XzDecoder() override { lzma_end(&stream_); }

    [[nodiscard]] std::string_view name() const override { return "xz"; }

    bool decode(std::span<char>& input, std::span<char>& output) override {
        stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
        stream_.avail_in = input.size();
        stream_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
        stream_.avail_out = output.size();
        const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
        input = input.last(stream_.avail_in);
        output = output.last(stream_.avail_out);
        if (status == LZMA_STREAM_END) {
            start();
        } else if (status == LZMA_MEM_ERROR) {
            throw std::bad_alloc();
        } else if (status != LZMA_OK && status != LZMA_BUF_ERROR) {
            refuse_as_damaged(status == LZMA_MEMLIMIT_ERROR ? "its window is beyond the limit" : "its data is corrupt");
        }
        return status == LZMA_STREAM_END;
    }

private:
    void start() {
        if (lzma_stream_decoder(&stream_, std::uint64_t{1} << unsigned{kLargestWindowLog}, 0) != LZMA_OK) {
            throw std::bad_alloc();
        }
    }

    lzma_stream stream_{};
};

class Bzip2Decoder final : public Decoder {
public:
    Bzip2Decoder() { start(); }
    Bzip2Decoder(const Bzip2Decoder&) = delete;
    Bzip2Decoder& operator=(const Bzip2Decoder&) = delete;
    ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

    [[nodiscard]] std::string_view name() const override { return "bzip2"; }

    bool decode(std::span<char>& input, std::span<char>& output) override {
        const auto room =
            static_cast<unsigned>(std::min<std::size_t>(output.size(), std::numeric_limits<unsigned>::max()));
        stream_.next_in = input.data();
        stream_.avail_in = static_cast<unsigned>(input.size());
        stream_.next_out = output.data();
        stream_.avail_out = room;
        const int status = BZ2_bzDecompress(&stream_);
        input = input.last(stream_.avail_in);
        output = output.subspan(room - stream_.avail_out);
        if (status == BZ_STREAM_END) {
            BZ2_bzDecompressEnd(&stream_);
            start();
        } else if (status == BZ_MEM_ERROR) {
            throw std::bad_alloc();
        } else if (status != BZ_OK) {
            refuse_as_damaged("its data is corrupt");
        }
        return status == BZ_STREAM_END;
    }

private:
    void start() {
        if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) {
            throw std::bad_alloc();
        }
    }

    bz_stream stream_{};
};

bool is_xz(std::string_view start) { return start.starts_with("\3757zXZ"); }

bool is_bzip2(std::string_view start) { return start.starts_with("BZh") && start.substr(3, 7).ends_with("1AY&SY"); }

bool is_gzip(std::string_view start) { return start.starts_with("\x1f\x8b"); }

bool is_zstd(std::string_view start) {
    // pzstd starts with a skippable frame.
    const std::string_view magic = start.substr(0, 4);
    const bool is_skippable = magic.ends_with("\x2a\x4d\x18") && (static_cast<unsigned char>(magic[0]) >> 4U) == 5;
    return magic == "\x28\xb5\x2f\xfd" || is_skippable;
}

} // namespace

void Decoder::refuse_as_damaged(std::string_view cause) const {
    throw InputError(fmt::format("the {} archive is damaged: {}; copy or record it again", name(), cause));
}

bool is_archive(std::string_view start) { return is_gzip(start) || is_zstd(start) || is_xz(start) || is_bzip2(start); }

std::unique_ptr<Decoder> make_decoder(std::string_view start) {
    if (is_gzip(start)) {
        return std::make_unique<GzipDecoder>();
    }
    if (is_xz(start)) {
        return std::make_unique<XzDecoder>();
    }
    if (is_bzip2(start)) {
        return std::make_unique<Bzip2Decoder>();
    }
    return std::make_unique<ZstdDecoder>();
}

} // namespace allocsim
