#include "sim/studies/fuzz/error_stream.hpp"

#include "sim/studies/shared/notice.hpp"
#include "traces/io/file_handle.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace allocsim {
namespace {

int open_nameless_file() {
#ifdef __linux__
    return memfd_create("errors", 0);
#else
    const FileHandle file(std::tmpfile());
    return file ? dup(fileno(file.get())) : -1;
#endif
}

std::string_view line_around(std::string_view text, std::size_t position) {
    const std::size_t start = text.rfind('\n', position) + 1;
    return text.substr(start, text.find('\n', position) - start);
}

std::optional<Failure> sanitizer_report_in(std::string_view text) {
    // The first is UBSan's. The others end with a summary, which unlike their opening has no addresses.
    for (const std::string_view sign : {": runtime error: ", "SUMMARY: AddressSanitizer", "SUMMARY: ThreadSanitizer"}) {
        if (const std::size_t found = text.find(sign); found != std::string_view::npos) {
            return Failure::of(FailureKind::Sanitizer, std::nullopt, line_around(text, found));
        }
    }
    return std::nullopt;
}

} // namespace

ErrorStream::ErrorStream() : descriptor_(open_nameless_file()) {
    if (descriptor_ < 0) {
        throw Hinted<MachineError>("cannot start a process: " + last_error(), Hint::FewerJobs);
    }
}

ErrorStream::~ErrorStream() { close(descriptor_); }

ErrorText take_error_text(int descriptor) {
    const off_t end = lseek(descriptor, 0, SEEK_CUR);
    if (end <= 0) {
        return {};
    }
    const auto size = static_cast<std::size_t>(end);
    void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) {
        return {};
    }
    const std::string_view text(static_cast<const char*>(memory), size);
    const std::size_t last = text.find_last_not_of('\n');
    ErrorText taken{
        sanitizer_report_in(text),
        std::string(last == std::string_view::npos ? "" : line_around(text, last).substr(0, Failure{}.detail.size()))};
    munmap(memory, size);
    if (ftruncate(descriptor, 0) == 0) {
        lseek(descriptor, 0, SEEK_SET);
    }
    return taken;
}

} // namespace allocsim
