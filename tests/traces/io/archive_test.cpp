#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"
#include "tests/traces/support/saved_files.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim::test {

TEST_CASE("a damaged archive is reported as such and joined archives are read whole") {
    const char* name = GENERATE("t.jsonl.gz", "t.jsonl.zst", "t.atb.zst");
    const std::string whole = saved_as(generate("churn", 1, 20'000), name);
    for (const std::size_t at : {whole.size() / 7, whole.size() / 2, whole.size() - 2}) {
        std::string altered = whole;
        altered[at] = static_cast<char>(~altered[at]);
        CHECK_THROWS_WITH(load_saved(altered), has("archive is damaged") && has("byte "));
        CHECK_THROWS_WITH(load_saved(whole.substr(0, at)), has("archive is damaged: it is truncated"));
    }
    const Scratch scratch;
    const bool is_doubled = read_content(scratch.write("twice", whole + whole)).size() ==
                            2 * read_content(scratch.write("once", whole)).size();
    CHECK(is_doubled);
}

} // namespace allocsim::test
