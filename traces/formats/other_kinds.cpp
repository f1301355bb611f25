#include "traces/formats/other_kinds.hpp"

#include "traces/io/decoder.hpp"

#include <fmt/format.h>

#include <array>

namespace allocsim {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kRecordInstead =
    "allocsim needs a recording of allocations: in PyTorch, call torch.cuda.memory._record_memory_history() before "
    "the work and torch.cuda.memory._dump_snapshot(\"snapshot.pickle\") after it; for any GPU program, run "
    "allocsim record -- COMMAND";
constexpr std::string_view kLogEvents =
    "record the event log, with rmm.reinitialize(logging=True, log_file_name=...) or a logging_resource_adaptor";
constexpr std::string_view kExportTrace = "call export_chrome_trace on a profile with profile_memory=True instead";
constexpr std::string_view kDumpSnapshot = "write it with torch.cuda.memory._dump_snapshot(\"snapshot.pickle\")";
constexpr std::string_view kShowDump = "run the program again with TF_CPP_MIN_LOG_LEVEL=0 in its environment, since "
                                       "JAX hides the dump by default, and keep all of its standard error";
constexpr std::string_view kDumpProgram =
    "add --xla_dump_hlo_as_proto to XLA_FLAGS, and give the file that ends in after_optimizations.hlo.pb";

struct OtherKind {
    /// The file starts with `start`, and has `nearby` in its first bytes.
    std::string_view start;
    std::string_view nearby;
    /// Follows "this is".
    std::string_view name;
    std::string_view remedy = kRecordInstead;
};

constexpr auto kSignatures = std::to_array<OtherKind>({
    {"PK\x03\x04", "torch._utils\n", "a model checkpoint from torch.save"},
    {"\x80", "torch._utils\n", "a model checkpoint from torch.save"},
    {"NVIDIA Tegra Profiler Report", "", "an Nsight Systems report, which is not read"},
    {"NVR\0"sv, "", "an Nsight Compute report, which is about kernels"},
    {"SQLite format", "", "an SQLite database, such as Nsight Systems or rocprof exports"},
    {"<", "<title>GPU Memory Timeline HTML", "a plot from export_memory_timeline", kExportTrace},
    {"PK\x03\x04", "[Content_Types].xml", "a workbook", "save the table as CSV"},
});

constexpr auto kTextKinds = std::to_array<OtherKind>({
    {"version https://git-lfs", "", "a Git LFS pointer, which stands for a file", "fetch that with git lfs pull"},
    {"", "----- RMM LOG ", "RMM's debug log, which cannot be replayed", kLogEvents},
    {"", "Event Type,Device ID,Address", "the log that RMM wrote in 2019, and only later ones are read", kLogEvents},
    {"", "PyTorch CUDA memory summary", "the text of memory_summary(), which has only totals"},
    {"{", R"("active.all.allocated")", "the result of memory_stats(), which has only totals"},
    {"", R"("total_size":)", "a PyTorch memory snapshot saved as JSON, and only pickled ones are read", kDumpSnapshot},
    {"{", R"("device_traces":)", "a PyTorch memory snapshot saved as JSON, and only pickled ones are read",
     kDumpSnapshot},
    {"[[", "], [", "a plot's data from export_memory_timeline, which tells no blocks apart", kExportTrace},
    {"", "Self CPU %", "a profiler's table of totals", kExportTrace},
    {"", "out of memory. Tried to allocate", "the text of an out-of-memory error, which shows only one moment"},
    {"", "RESOURCE_EXHAUSTED", "the text of an out-of-memory error, without the allocator's dump", kShowDump},
    {"HloModule ", "", "an XLA program as text", kDumpProgram},
    {"BufferAssignment:", "", "an XLA buffer assignment as text", kDumpProgram},
    {"", "NVIDIA-SMI", "the output of nvidia-smi, which has only totals"},
    {"", "memory.used [MiB]", "a log from nvidia-smi, which has only totals"},
    {"", "MEMORY_ALLOCATION_", "rocprofv3's allocation table, which is not read"},
});

void refuse_first_match(std::span<const OtherKind> kinds, std::string_view head) {
    for (const OtherKind& kind : kinds) {
        if (head.starts_with(kind.start) && head.find(kind.nearby) != std::string_view::npos) {
            throw InputError(fmt::format("this is {}; {}", kind.name, kind.remedy));
        }
    }
}

} // namespace

void refuse_other_signature(std::string_view head) {
    if (is_archive(head)) {
        throw InputError("this is an archive inside an archive, and one layer is the limit; decompress it first");
    }
    // The length of its JSON comes first, and may look like any other signature.
    if (head.substr(0, 9).find("\0\0\0\0{"sv) == 4) {
        throw InputError(fmt::format("this is a model checkpoint (safetensors); {}", kRecordInstead));
    }
    refuse_first_match(kSignatures, head.substr(0, 4096));
}

bool has_other_signature(std::string_view head) {
    try {
        refuse_other_signature(head);
        return false;
    } catch (const InputError&) {
        return true;
    }
}

void refuse_other_text(std::string_view head) { refuse_first_match(kTextKinds, head.substr(0, std::size_t{1} << 20U)); }

} // namespace allocsim
