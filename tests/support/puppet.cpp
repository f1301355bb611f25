#include "tests/support/puppet.hpp"

namespace allocsim::test {
namespace {

class PuppetStrategy final : public Strategy {
public:
    PuppetStrategy(const Puppet& puppet, const StrategyContext& context) : puppet_(puppet), context_(context) {}

    [[nodiscard]] StrategyTraits traits() const override { return puppet_.traits; }
    Placement allocate(const Request& /*request*/) override { return puppet_.allocate(context_, requests_++); }

    void free(Handle handle, QueueId /*queue*/, Frontier /*after*/) override {
        if (puppet_.free) {
            puppet_.free(context_, handle);
        }
    }

    void trim() override { puppet_.trim(context_); }

private:
    const Puppet& puppet_;
    StrategyContext context_;
    std::uint32_t requests_ = 0;
};

} // namespace

Outcome run(std::string_view shorthand, const Puppet& puppet, const ReplayOptions& options) {
    const StrategyInfo info{.name = "puppet", .summary = {}, .create = [&](const StrategyContext& context) {
                                return std::make_unique<PuppetStrategy>(puppet, context);
                            }};
    return run(sketch(shorthand), StrategyChoice(info, "puppet"), options);
}

Puppet placing(std::vector<std::pair<std::uint64_t, std::uint64_t>> answers, Understands understands) {
    return {.traits = {.understands = understands},
            .allocate = [answers = std::move(answers)](const StrategyContext& context, std::uint32_t request) {
                if (request == 0) {
                    context.device.reserve(1000_B);
                }
                const auto [offset, length] = answers.at(request);
                return Placement{Offset{offset}, Bytes{length}, {SegmentId{0}, request}};
            }};
}

} // namespace allocsim::test
