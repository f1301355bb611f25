#include "tests/support/property.hpp"

namespace allocsim::test {

void check_property(std::size_t most_words, const std::function<void(Choices&)>& property) {
    const auto words = rc::gen::scale(static_cast<double>(most_words) / rc::kNominalSize,
                                      rc::gen::container<std::vector<std::uint64_t>>(
                                          rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())));
    REQUIRE(rc::check([&] {
        Choices choices(*words);
        property(choices);
    }));
}

} // namespace allocsim::test
