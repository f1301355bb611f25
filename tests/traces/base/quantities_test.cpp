#include "tests/support/catch.hpp"
#include "traces/base/quantities.hpp"

namespace allocsim::test {

TEST_CASE("sizes take binary and decimal units") {
    CHECK(parse_size("4096") == 4096_B);
    CHECK(parse_size("512k") == 512_KiB);
    CHECK(parse_size("24GiB") == 24_GiB);
    CHECK(parse_size(" 1.5 mib ") == 1536_KiB);
    CHECK(parse_size("80GB") == 80'000'000'000_B);
    CHECK(parse_size("7B") == 7_B);
    CHECK(parse_size("18446744073709551615") == Bytes{kMaxUint64});
    CHECK(parse_duration("1.5ms") == Nanos{1'500'000});
    CHECK(parse_count("2M") == 2'000'000);
}

TEST_CASE("a bad quantity is refused with its cause") {
    CHECK_THROWS_WITH(parse_size("-1"), has("negative"));
    CHECK_THROWS_WITH(parse_size("1.5"), has("fractional"));
    CHECK_THROWS_WITH(parse_size("16EiB"), has("overflows"));
    CHECK_THROWS_WITH(parse_size("18446744073709551616"), has("overflows"));
    CHECK_THROWS_WITH(parse_size("4 bananas"), has("unit is unknown"));
    CHECK_THROWS_WITH(parse_size(""), has("does not start with a number"));
    CHECK_THROWS_WITH(parse_duration("5m"), has("unit is unknown"));
}

TEST_CASE("quantities are shown in their natural unit") {
    CHECK(format_size(1023_B) == "1023 B");
    CHECK(format_size(1536_B) == "1.50 KiB");
    CHECK(format_size(337'664'360_B) == "322.0 MiB");
    CHECK(format_duration(Nanos{230'000}) == "230.0 us");
    CHECK(count_of(1'234'567, "event") == "1,234,567 events");
}

} // namespace allocsim::test
