#include "sim/render/sweep.hpp"
#include "sim/studies/merge/merge_sweeps.hpp"
#include "sim/studies/results/dates.hpp"
#include "tests/support/project.hpp"

namespace allocsim::test {

TEST_CASE("results of version 1 always open") {
    const Results results = load_results(source_path("tests/data/results.v1.json"));
    CHECK(results.label == "v1");
    CHECK(time_of(results) == 1'772'371'800);
    CHECK(results.tolerances.at(metric::kPeakFootprint).allowance(1000) == 25);
    CHECK(results.tolerances.at(metric::keyed("driver.time_ns")).allowance(1000) == 2'000'000);
    REQUIRE(results.rows.size() == 8);
    CHECK(results.rows[0].key == RowKey{"hazard.jsonl", "tlsf:defects=true"});
    CHECK(results.rows[1].key.capacity == 32_B);
    CHECK(results.rows[1].value(metric::kViolationCount) == 1);
    CHECK(results.rows[1].first_violation == FirstFinding{2, "hazard"});
    CHECK(results.rows[2].value(metric::kPeakFootprint) == 33);
    CHECK(results.rows[3].first_oom == FirstFinding{2, "pending"});
    CHECK(!results.rows[4].has_run());

    std::deque<JsonFile> shard;
    shard.emplace_back(source_path("tests/data/results.v1.shard.json"));
    CHECK(merge_sweeps(shard) == results);

    const Scratch scratch;
    CHECK(load_results(scratch.write("again.json", results_json(results))) == results);
}

TEST_CASE("results that are newer or damaged are refused, and keys that are added are not") {
    const Scratch scratch;
    json file = json::parse(read_bytes(source_path("tests/data/results.v1.json")));
    const auto load = [&] { return load_results(scratch.write("r.json", "\xef\xbb\xbf" + file.dump(1))); };
    file["later"] = file["results"][0]["later"] = 1;
    CHECK(load().rows.size() == 8);

    file["results"][2].erase("oom");
    CHECK_THROWS_WITH(load(), has("r.json: row 3: \"oom\" is missing"));
    file["results"][1] = file["results"][0];
    CHECK_THROWS_WITH(load(), has("row 2: hazard.jsonl, tlsf:defects=true stands twice"));
    file["version"] = 2;
    CHECK_THROWS_WITH(load(), has("results file version 2 is newer"));
    file.erase("format");
    CHECK_THROWS_WITH(load(), has("not the results of a sweep"));
}

TEST_CASE("dates are read as git writes them") {
    CHECK(parse_date("1970-01-02") == 86'400);
    for (const char* date : {"2026-03-01T13:30Z", "2026-03-01T14:30:00+01:00", "2026-03-01 08:00:00 -0530",
                             "2026-03-01T13:30:00.250", "2026-03-01T15:29:60+02"}) {
        CHECK(parse_date(date) == 1'772'371'800);
    }
    for (const char* date : {"", "today", "01/03/2026", "2026-02-30", "2026-03-01T25:00", "2026-03-01x", "2026-3-1",
                             "-226-03-01", "2026-03-01T10:75"}) {
        CHECK_THROWS_WITH(parse_date(date), has("is not a date"));
    }
}

TEST_CASE("a history goes by date, by a date in the label, and then by file name") {
    std::vector<StoredResults> history{{"a", {"late", "2026-03-01T10:00-05:00"}},
                                       {"b", {"0f3a 2026-03-01T12:00:00Z"}},
                                       {"run-10", {"x"}},
                                       {"run-9", {"y"}},
                                       {"c", {"of 2030-01-01", "2025-12-31"}}};
    sort_history(history);
    Words files;
    std::ranges::transform(history, std::back_inserter(files), &StoredResults::file);
    CHECK(files == Words{"run-9", "run-10", "c", "b", "a"});
}

} // namespace allocsim::test
