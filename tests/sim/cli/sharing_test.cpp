#include "tests/support/project.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {
namespace {

/// Under `tlsf:defects=true` at 32 bytes, its last event is a hazard. Only the first alloc is not needed for that.
constexpr std::string_view kTraceWithPaths =
    R"({"format":"allocsim","stack_frames":[{"filename":"/home/ann/unused.py","line":1,"name":"never"},)"
    R"({"filename":"/home/ann/early.py","line":2,"name":"warm_up"},)"
    R"({"filename":"/home/ann/env/site-packages/torch/nn/linear.py","line":3,"name":"forward"},)"
    R"({"filename":"/home/ann/proj/train.py","line":4,"name":"main"}]}
{"op":"alloc","id":0,"size":1,"stack":[1]}
{"op":"free","id":0}
{"op":"alloc","id":"a","size":32,"stack":[2,3]}
{"op":"free","id":"a","after":[[0,1]]}
{"op":"alloc","id":2,"size":1,"queue":1,"tag":"from /home/ann/data.bin","stack":["/home/ann/b.py:5",{"filename":"/home/ann/c.py"}]}
)";

json sites_in(const Project& project, const std::string& name) {
    return column_of(json_of({"replay", project.path(name), "-s", "direct"})["explanation"]["peak"]["sites"], "site");
}

} // namespace

TEST_CASE("a written trace keeps only the labels that its events use") {
    const Project project;
    const std::string name = GENERATE("out.jsonl", "out.atb");
    project.write("t.jsonl", kTraceWithPaths);
    project.expect(0, "allocsim convert t.jsonl " + name);
    CHECK_THAT(project.read(name), !has("unused.py") && has("/home/ann/early.py"));
    CHECK(sites_in(project, name) == sites_in(project, "t.jsonl"));
}

TEST_CASE("a shrunk trace has only its own frames, and no home folder") {
    const Project project;
    const std::string name = GENERATE("small.jsonl", "small.atb");
    project.write("t.jsonl", kTraceWithPaths);
    project.expect(0, "allocsim shrink t.jsonl -s tlsf:defects=true --capacity 32 -o " + name);
    CHECK_THAT(project.read(name), !has("ann") && !has("early.py") && has("from data.bin") && has("b.py:5"));
    CHECK(load_trace(project.path(name)).trace.header.frames.frames.size() == 2);
    CHECK_THAT(project.expect(0, "allocsim convert " + name + " -"),
               has(R"("stack":[0,1])") && has(R"("site-packages/torch/nn/linear.py")") && has(R"("train.py")"));
}

TEST_CASE("a page has no home folder, even in its packed parts") {
    const Project project;
    project.write("t.jsonl", kTraceWithPaths);
    project.write("unpack.py", R"py(import base64, re, sys, zlib
page = sys.stdin.read()
print(page, [zlib.decompress(base64.b64decode(part)) for part in re.findall(r'"(eF[\w+/=]{20,})"', page)]))py");
    const std::string page =
        project.expect(0, R"(allocsim "$1" t.jsonl --html - | python3 unpack.py)", {GENERATE("replay", "compare")});
    CHECK_THAT(page, !has("/ann") && has("train.py:4 (main)") && has("early.py:2 (warm_up)"));
}

} // namespace allocsim::test
