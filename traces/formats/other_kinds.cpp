#include "traces/formats/other_kinds.hpp"

#include "traces/io/decoder.hpp"

#include <algorithm>
#include <array>
#include <span>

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
constexpr std::string_view kUnpack = "unpack it, and give the trace inside; only gzip and zstd are read as they are";
constexpr std::string_view kSaveAsCsv = "save the table as CSV";
constexpr std::string_view kGiveItsTrace = "give the trace that it was made from";

constexpr OtherKind kTimeline{"a plot's data from export_memory_timeline, which tells no blocks apart", kExportTrace};
constexpr OtherKind kJsonSnapshot{"a PyTorch memory snapshot saved as JSON, and only pickled ones are read",
                                  kDumpSnapshot};
constexpr OtherKind kDebugLog{"RMM's debug log, which cannot be replayed", kLogEvents};
constexpr OtherKind kOomMessage{"the text of an out-of-memory error, which shows only one moment", kRecordInstead};
constexpr OtherKind kProgram{"a program or library", "to trace a program, run allocsim record -- COMMAND"};
constexpr OtherKind kSuite{"a suite for allocsim", "give it to allocsim sweep"};
constexpr OtherKind kCosts{"a cost file for allocsim", "give it as --costs"};
constexpr OtherKind kReport{"a report that allocsim wrote", kGiveItsTrace};
constexpr OtherKind kWorkbook{"a spreadsheet's workbook", kSaveAsCsv};
constexpr OtherKind kModelNotes{"the description of a model or its checkpoint", kRecordInstead};

/// The file starts with `start`, and has `nearby` in its first bytes. The first that matches counts.
struct Signature {
    std::string_view start;
    std::string_view nearby;
    OtherKind kind;
};

constexpr auto kBinarySignatures = std::to_array<Signature>({
    {"PK\x03\x04", "data.pkl", {"a model checkpoint from torch.save", kRecordInstead}},
    {"PK\x03\x04", ".npy", {"a set of NumPy arrays (.npz)", kRecordInstead}},
    {"PK\x03\x04", "[Content_Types].xml", kWorkbook},
    {"PK\x03\x04", "xl/", kWorkbook},
    {"PK\x03\x04", "docProps/", kWorkbook},
    {"PK\x03\x04", "opendocument.spreadsheet", kWorkbook},
    {"PK\x03\x04", "", {"a zip archive", kUnpack}},
    {"\xd0\xcf\x11\xe0", "", kWorkbook},
    {"\x80",
     "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19",
     {"a model checkpoint from torch.save, in its older format", kRecordInstead}},
    {"}q", "", {"a Python pickle of protocol 1, and snapshots need 2 or later", kDumpSnapshot}},
    {"(dp0\n", "", {"a Python pickle of protocol 0, and snapshots need 2 or later", kDumpSnapshot}},
    {"GGUF", "\0"sv, {"a model's weights (GGUF)", kRecordInstead}},
    {"\x93NUMPY", "", {"a NumPy array (.npy)", kRecordInstead}},
    {"\x89HDF\r\n", "", {"an HDF5 file, such as a Keras checkpoint", kRecordInstead}},
    {"NVIDIA Tegra Profiler Report", "", {"an Nsight Systems report, which is not read", kRecordInstead}},
    {"NVR\0"sv, "", {"an Nsight Compute report, which is about kernels", kRecordInstead}},
    {"SQLite format", "", {"an SQLite database, such as Nsight Systems or rocprof exports", kRecordInstead}},
    {"PAR1", "\0"sv, {"a Parquet table", kSaveAsCsv}},
    {"\3757zXZ", "", {"an xz archive", kUnpack}},
    {"BZh", "", {"a bzip2 archive", kUnpack}},
    {"7z\xbc\xaf", "", {"a 7-Zip archive", kUnpack}},
    {"Rar!\x1a", "", {"a RAR archive", kUnpack}},
    {"\x04\x22\x4d\x18", "", {"an LZ4 archive", kUnpack}},
    {"\177ELF", "", kProgram},
    {"\xcf\xfa\xed\xfe", "", kProgram},
    {"MZ", "\0"sv, kProgram},
    {"\x89PNG", "", {"a picture (PNG)", kRecordInstead}},
    {"\xff\xd8\xff", "", {"a picture (JPEG)", kRecordInstead}},
    {"%PDF-", "", {"a PDF document", kReadableFormats}},
    {"{\\rtf", "", {"rich text (RTF)", "save it as plain text"}},
});

constexpr auto kPageSignatures = std::to_array<Signature>({
    {"<", "allocsim</title>", {"a page that allocsim wrote, for a browser", kGiveItsTrace}},
    {"<", "<title>GPU Memory Timeline HTML", {"a plot from export_memory_timeline", kExportTrace}},
});

constexpr auto kTextSignatures = std::to_array<Signature>({
    {"version https://git-lfs", "", {"a Git LFS pointer, which stands for a file", "fetch that with git lfs pull"}},
    {"id,status,segment,offset,length", "", {"a table that --placements wrote", kGiveItsTrace}},
    {"label,date,trace,strategy,",
     "",
     {"a table of results that allocsim wrote", "give one of the traces that it names"}},
    {"#!", "", {"a script", kProgram.remedy}},
    {"import ", "", {"a Python program", kRecordInstead}},
    {"", "----- RMM LOG ", kDebugLog},
    {"", "Event Type,Device ID,Address", {"the log that RMM wrote in 2019, and only later ones are read", kLogEvents}},
    {"", "PyTorch CUDA memory summary", {"the text of memory_summary(), which has only totals", kRecordInstead}},
    {"", "out of memory. Tried to allocate", kOomMessage},
    {"", "RESOURCE_EXHAUSTED", kOomMessage},
    {"", "Self CPU %", {"a profiler's table of totals", kExportTrace}},
    {"", "NVIDIA-SMI", {"the output of nvidia-smi, which has only totals", kRecordInstead}},
    {"", "memory.used [MiB]", {"a log from nvidia-smi, which has only totals", kRecordInstead}},
    {"", "MEMORY_ALLOCATION_", {"rocprofv3's allocation table, which is not read", kRecordInstead}},
    {"[", "\"total_size\"", kJsonSnapshot},
    {"<", "<testsuite", {"a JUnit report", kGiveItsTrace}},
    {"<", "<svg", {"a picture (SVG)", kRecordInstead}},
    {"trace  ", "\nevents  ", kReport},
    {"", " queue, capacity ", kReport},
    {"", " queues, capacity ", kReport},
    {"", " events, capacities in steps", kReport},
    {"", "\n  max load  ", kReport},
});

/// The outermost object has `key`, with a value that starts with `value`.
struct JsonSignature {
    std::string_view key;
    std::string_view value;
    OtherKind kind;
};

constexpr auto kJsonSignatures = std::to_array<JsonSignature>({
    {R"("format")", R"("allocsim-results")", {"the result of allocsim sweep", "give it to allocsim check"}},
    {R"("format")", R"("allocsim-suite")", kSuite},
    {R"("format")", R"("allocsim-costs")", kCosts},
    {R"("traces")", "[", kSuite},
    {R"("reserve")", "{", kCosts},
    {R"("schema")", "1", kReport},
    {R"("segments")", "[", kJsonSnapshot},
    {R"("device_traces")", "[", kJsonSnapshot},
    {R"("active.all.allocated")", "", {"the result of memory_stats(), which has only totals", kRecordInstead}},
    {R"("numeric_args")", "{", {"an Umpire replay, which is not read", kRecordInstead}},
    {R"("weight_map")", "{", kModelNotes},
    {R"("model_type")", "\"", kModelNotes},
    {R"("cells")", "[", {"a notebook", kRecordInstead}},
});

std::optional<OtherKind> first_match(std::span<const Signature> signatures, std::string_view head) {
    const auto match = std::ranges::find_if(signatures, [&](const Signature& signature) {
        return head.starts_with(signature.start) && head.find(signature.nearby) != std::string_view::npos;
    });
    return match != signatures.end() ? std::optional{match->kind} : std::nullopt;
}

bool has_at(std::string_view head, std::size_t offset, std::string_view bytes) {
    return head.size() >= offset && head.substr(offset).starts_with(bytes);
}

/// Protobuf has no signature. A model starts with its small IR version, and then a name, a graph or an operator set.
bool is_onnx(std::string_view head) {
    return head.size() > 2 && head[0] == '\x08' && head[1] > 0 && head[1] < ' ' &&
           "\x12\x3a\x42"sv.find(head[2]) != std::string_view::npos;
}

/// Without its stamp's digits, a line of it starts `[][:::][info]`, whatever the level.
bool starts_like_debug_log(std::string_view head) {
    std::string shape(head.substr(0, 48));
    std::erase_if(shape, [](char c) { return c == ' ' || (c >= '0' && c <= '9'); });
    return shape.starts_with("[][:::][");
}

} // namespace

bool is_binary(std::string_view head) { return head.substr(0, 512).find('\0') != std::string_view::npos; }

std::optional<OtherKind> find_binary_kind(std::string_view head) {
    // The length of its JSON comes first, and may look like any other signature.
    if (has_at(head, 4, "\0\0\0\0{"sv)) {
        return OtherKind{"a model checkpoint (safetensors)", kRecordInstead};
    }
    if (has_at(head, 257, "ustar") && is_binary(head.substr(0, 257))) {
        return OtherKind{"a tar archive", kUnpack};
    }
    if (is_onnx(head)) {
        return OtherKind{"a model (ONNX)", kRecordInstead};
    }
    if (is_archive(head)) {
        return OtherKind{"an archive inside an archive, and one layer is the limit", "decompress it first"};
    }
    return first_match(kBinarySignatures, head.substr(0, 4096));
}

std::optional<OtherKind> find_json_kind(std::string_view key, std::string_view value) {
    const auto* match = std::ranges::find_if(kJsonSignatures, [&](const JsonSignature& signature) {
        return key == signature.key && value.starts_with(signature.value);
    });
    return match != kJsonSignatures.end() ? std::optional{match->kind} : std::nullopt;
}

std::optional<OtherKind> find_page_kind(std::string_view head) {
    return first_match(kPageSignatures, head.substr(0, 4096));
}

std::optional<OtherKind> find_text_kind(std::string_view head) {
    if (starts_like_debug_log(head)) {
        return kDebugLog;
    }
    // Lists of times and sizes, or of events.
    if (const std::size_t at = head.find_first_not_of("[ \t\r\n");
        at != std::string_view::npos && std::ranges::count(head.substr(0, at), '[') == 2 &&
        "-0123456789"sv.find(head[at]) != std::string_view::npos) {
        return kTimeline;
    }
    return first_match(kTextSignatures, head.substr(0, std::size_t{1} << 20U));
}

} // namespace allocsim
