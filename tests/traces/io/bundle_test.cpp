#include "tests/support/project.hpp"
#include "tests/support/snapshots.hpp"
#include "traces/formats/trace_files.hpp"

namespace allocsim::test {
namespace {

constexpr std::string_view kPackScript = R"(import base64, bz2, gzip, io, lzma, pickle, tarfile, zipfile
def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()
def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()
def saved(data):
    return zipped({"s/data.pkl": data, "s/byteorder": "little", "s/version": "3", "s/.data/serialization_id": "1"}, 0)
def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]
a, b = open("a", "rb").read(), open("b", "rb").read()
A, B = pickle.loads(a), pickle.loads(b)
def saved_before_zips(data):
    notes = [0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}]
    return b"".join(pickle.dumps(note, 2) for note in notes) + data + pickle.dumps([], 2)
def page(*pickles):
    files = ", ".join('{"name": "s", "base64": "%s"}' % base64.b64encode(data).decode() for data in pickles)
    return ("<html><script>const local_files = [%s]</script>" % files).encode()
both = {"run/rank1.pickle": b, "run/rank0.pickle": a}
)";

/// A folder with the snapshots `a` and `b`, and `packed`: the bytes of a Python expression.
class Packed : public Project {
public:
    explicit Packed(const std::string& expression) {
        write("a", pickled(snapshot_of({segment_at(100, {3, -17})}, "segment_alloc 100 20; alloc 100 3")));
        write("b",
              pickled(snapshot_of({segment_at(100, {5, 7, -8})}, "segment_alloc 100 20; alloc 100 5; alloc 105 7")));
        write("pack.py", std::string(kPackScript) + "open('packed', 'wb').write(" + expression + ")\n");
        expect(0, "python3 pack.py");
    }

    [[nodiscard]] LoadedTrace load(const std::string& device = "") const {
        return load_trace(path("packed"), {.device = device});
    }
};

} // namespace

TEST_CASE("a snapshot reads alike however it is packed") {
    const Packed packed(GENERATE(as<std::string>{}, "lzma.compress(a)", "bz2.compress(a[:9]) + bz2.compress(a[9:])",
                                 "lzma.compress(a[:9]) + bytes(4) + lzma.compress(a[9:])", "zipped({'\\xe9': a})",
                                 "tarred({'._x': b'\\0\\5', 'x': a})", "saved(a)", "saved_before_zips(a)",
                                 "pickle.dumps([A])", "page(a)", "pickle.dumps({'step': 3, 'snapshot': A})",
                                 "gzip.compress(saved(a))",
                                 "zipped({'x.tgz': gzip.compress(tarred({'x.pt': saved(a)}))})"));
    const LoadedTrace loaded = packed.load();
    CHECK(loaded.trace == load_trace(packed.path("a")).trace);
    CHECK(loaded.warnings.empty());
    CHECK(packed.expect(0, "cat packed | allocsim convert - -") == packed.expect(0, "allocsim convert a -"));
}

TEST_CASE("each snapshot in a file is a rank") {
    const Packed packed(
        GENERATE(as<std::string>{}, "zipped(both)", "a + b", "page(a, b)", "pickle.dumps([A, B, None])",
                 "saved(pickle.dumps({0: A, 1: B}, 2))", "pickle.dumps({'0': A, 'Rank1': B, 2: {'segments': []}})",
                 "lzma.compress(tarred(both))", "tarred({'rank0/s.pickle': a}) + tarred({'rank1/s.pickle': b})",
                 "tarred({'Rank0.pt': saved(a), 'rank1.pkl.gz': gzip.compress(b)})"));
    const std::vector<std::string> paths{packed.path("packed")};
    const Recording recording = load_recording(paths, {.every_device = true});
    REQUIRE(recording.traces.size() == 2);
    for (std::size_t rank = 0; rank < 2; ++rank) {
        const std::string& name = recording.traces[rank].trace.header.device;
        CHECK_THAT(name, has("rank" + std::to_string(rank)) && has(":cuda:0"));
        CHECK(packed.load(name).trace.events == load_trace(packed.path(rank == 0 ? "a" : "b")).trace.events);
    }
    CHECK(packed.load().trace == recording.traces[1].trace);
}

TEST_CASE("fit covers every rank, however many") {
    const Packed packed("pickle.dumps([A] * 130 + [B])");
    CHECK(json_of({"fit", packed.path("packed"), "-s", "direct"})["devices"].size() == 131);
    CHECK(json_of({"replay", packed.path("packed"), "--device", "rank130"})["trace"]["device"] == "rank130:cuda:0");
}

TEST_CASE("a rank's name need not be ASCII") {
    CHECK(Packed("zipped({'\\xe9.pkl': a, 'b.pkl': b})").load("\u00e9").trace.header.device == "\u00e9:cuda:0");
}

TEST_CASE("an archive's other files are named") {
    const Packed packed("tarred({**both, 'notes.txt': b'hello', 'config.json': b'{\"lr\": 1}', 'rank2.pickle': b''})");
    CHECK(packed.load("rank0").warnings.at(0) ==
          "passed over 3 files in the archive with no trace: 'config.json' 'notes.txt' 'rank2.pickle'");
}

TEST_CASE("no damage to an archive loses a rank in silence") {
    const auto [expression, cause] = GENERATE(table<std::string, std::string>({
        {"lzma.compress(a)[:-1]", "xz archive is damaged"},
        {"flipped(lzma.compress(a), 99)", "xz archive is damaged"},
        {"bz2.compress(a)[:-1]", "bzip2 archive is damaged"},
        {"bz2.compress(a) + flipped(bz2.compress(b), 0)", "bzip2 archive is damaged"},
        {"zipped(both)[:-30]", "zip archive is damaged"},
        {"(z := zipped(both))[:9] + z[9:].replace(b'PK\\3\\4', b'PK\\3\\5')", "zip archive is damaged"},
        {"flipped(z := saved(a), z.index(a))", "zip archive is damaged"},
        {"flipped(z := saved(a), z.index(b'time_us'))", "zip archive is damaged"},
        {"(t := tarred(both))[:t.index(b'run/rank0')]", "tar archive is damaged"},
        {"(t := tarred(both))[:t.index(a) + 9]", "tar archive is damaged"},
        {"flipped(t := tarred(both), t.index(b'run/rank0'))", "tar archive is damaged"},
        {"flipped(g := gzip.compress(tarred(both)), len(g) - 6)", "gzip archive is damaged"},
        {"tarred({**both, 'rank2.pickle': a[:-9]})", "rank2.pickle: byte"},
        {"saved(b'\\x80\\2cos\\nsystem\\n.')", "GLOBAL imports an object, and is refused"},
        {"pickle.dumps([A, {'device_traces': []}])", "rank1: this pickle is not a PyTorch memory snapshot"},
        {"a + b[:-9]", "the pickle is truncated"},
        {"pickle.dumps([[[0] * 999] * 999] * 999)", "outside any PyTorch memory snapshot, the limit"},
        {"zipped({'notes.txt': 'hello'})", "holds no trace"},
        {"saved(saved(saved(saved(a))))", "nested more than 3"},
    }));
    INFO(expression);
    CHECK_THROWS_WITH(Packed(expression).load(), has(cause));
}

TEST_CASE("the files of an archive share one limit on expansion") {
    CHECK_THROWS_WITH(Packed("zipped(dict.fromkeys('xyz', gzip.compress(bytes(1 << 20)) * 100))").load(),
                      has("256 times its size"));
}

} // namespace allocsim::test
