#include "sim/studies/dashboard/order.hpp"
#include "tests/support/project.hpp"

#include <fmt/format.h>

namespace allocsim::test {
namespace {

/// A folder `history`, with the sweeps of a trace of one block.
class SweepFolder : public Project {
public:
    SweepFolder() {
        write("history/.keep", "");
        write("suite.json",
              R"({"traces": ["t.jsonl"], "strategies": ["direct"], "tolerances": {"peak_footprint": "3%"}})");
    }

    void add(const std::string& file, std::uint64_t size, const std::string& options = "") const {
        write("t.jsonl", allocs_of({size}));
        expect(0, fmt::format("allocsim sweep suite.json {} -o history/{}", options, file));
    }
    [[nodiscard]] json dashboard() const { return json::parse(expect(0, "allocsim dashboard history --json")); }
    [[nodiscard]] json regressions() const { return column_of(dashboard()["sweeps"], "regressions"); }
};

bool is_known_order(const Words& files) {
    std::vector<StoredResults> sweeps;
    for (const std::string& file : files) {
        sweeps.push_back({file, {}});
    }
    sort_history(sweeps);
    return places_of(sweeps).back().follows(0);
}

} // namespace

TEST_CASE("results that are cut off or damaged stop the dashboard, however they are stored") {
    const auto [file, damage] = GENERATE(table<std::string, std::string>({
        {"2.json", "head -c 300 whole"},
        {"2.json", "true"},
        {"2.JSON", "head -c 300 /dev/zero"},
        {"2.json", "cat whole whole"},
        {"2.json.gz", "gzip < whole > whole.gz; head -c 100 whole.gz"},
        {"2.txt", "head -c 300 whole"},
        {"2.out", "head -c 9 whole"},
        {"2", "true"},
    }));
    const SweepFolder folder;
    folder.add("1.json", 100);
    folder.add("3.json", 200);
    folder.expect(0, fmt::format("cp history/3.json whole; ({}) > history/{}", damage, file));
    CHECK_THAT(folder.refusal("allocsim dashboard history -o page.html"),
               has("history/" + file) && has("restore them"));
    CHECK_FALSE(folder.holds("page.html"));
}

TEST_CASE("the dashboard skips files of other kinds, but not results that are gone or only a shard") {
    const SweepFolder folder;
    folder.add("1.json", 100, "--label one");
    folder.add("1-shard.json", 100, "--label one --shard 1/1");
    folder.expect(
        0, "cd history; cp ../t.jsonl ../suite.json .; echo '[1]' > list.json; echo hello > README; : > log.txt");
    CHECK(folder.dashboard()["skipped"].size() == 6);

    folder.expect(0, "ln -s gone history/2.json");
    CHECK_THAT(folder.refusal("allocsim dashboard history --json"), has("2.json"));
    folder.expect(0, "rm history/2.json");
    folder.add("2.json", 100, "--label two --shard 1/1");
    CHECK_THAT(folder.refusal("allocsim dashboard history --json"), has("2.json: this is only a shard"));
}

TEST_CASE("a number in the names orders results without dates, and a hash or a word does not") {
    for (const Words& files : {Words{"run-9.json", "run-10.json", "run-1.json"}, Words{"9-f00dfee", "10-0abc123"},
                               Words{"2026-03-01.json", "2026-11-01.json"}, Words{"build20260301", "build20260302"},
                               Words{"v1.2-9-gabc1234", "v1.2-14-g0123abc", "v1.10-1-gfff0000"}}) {
        INFO(files[0]);
        CHECK(is_known_order(files));
    }
    for (const Words& files :
         {Words{"1f00ba4.json", "2e4c0ff.json"}, Words{"sweep-a1f00ba", "sweep-a2e4c0f"},
          Words{"1234567", "2345678", "3abcdef"}, Words{"new.json", "old.json"},
          Words{"v1-3-g1abcdef", "v1-3-g2abcdef"}, Words{std::string(40, '1'), std::string(40, '2')}}) {
        INFO(files[0]);
        CHECK_FALSE(is_known_order(files));
    }
}

TEST_CASE("results of unknown order are not judged against each other") {
    const SweepFolder folder;
    const std::string date = GENERATE("", "--date 2026-03-02");
    folder.add("1f00ba4.json", 100, date);
    folder.add("5e4c0ff.json", 200, date);
    folder.add("c0ffee1.json", 300, date);
    CHECK(folder.regressions() == json{0, 0, 0});
    CHECK(folder.dashboard()["trends"][0]["lasting_growth"].is_null());
    const ProgramResult result = folder.run("allocsim dashboard history -o page.html");
    CHECK_THAT(result.out, has("not judged"));
    CHECK_THAT(result.err, has("the order is not known for 3 sweeps"));

    // It is worse than all three, but only those with a date are known to be earlier.
    folder.add("0000abc.json", 400, "--date 2026-03-03");
    CHECK(folder.regressions() == json{0, 0, 0, date.empty() ? 0 : 1});
}

TEST_CASE("sweeps of one day are each judged against the day before, and the next against the mildest of them") {
    const SweepFolder folder;
    folder.add("fff0001.json", 100, "--date 2026-03-01");
    folder.add("aaa0002.json", 200, "--date 2026-03-02");
    folder.add("bbb0003.json", 100, "--date 2026-03-02");
    folder.add("ccc0004.json", 200, "--date 2026-03-03");
    const json points = folder.dashboard()["trends"][0]["points"];
    CHECK(column_of(points, "status") == json{"new", "worse", "same", "same"});
    CHECK(column_of(points, "against") == json{nullptr, 0, 0, 1});
}

TEST_CASE("growth stands until it is undone, also if it came in tolerated steps") {
    using Sizes = std::vector<std::uint64_t>;
    const auto [sizes, since] = GENERATE(table<Sizes, int>({
        {{100, 150, 150}, 0},
        {{100, 150, 120}, 0},
        {{100, 150, 200}, 0},
        {{200, 100, 150, 150}, 1},
        {{100, 102, 104, 106}, 0},
        {{100, 150, 101}, -1},
        {{100, 101, 150}, -1},
    }));
    const SweepFolder folder;
    for (std::size_t run = 0; run < sizes.size(); ++run) {
        folder.add(fmt::format("run-{}.json", run), sizes[run]);
    }
    const json growth = folder.dashboard()["trends"][0]["lasting_growth"];
    CHECK((growth.is_null() ? json(-1) : growth["against"]) == since);
    const std::string summary = folder.expect(0, "allocsim dashboard history -o page.html");
    CHECK(summary.ends_with("earlier growth still stands in 1 trend\n") == (since >= 0));
}

} // namespace allocsim::test
