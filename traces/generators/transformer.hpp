#pragma once

#include "traces/generators/script.hpp"
#include "traces/generators/workloads.hpp"

namespace allocsim {

/// The shapes of a decoder-only transformer, shared by the training and decode workloads.
class Transformer {
public:
    static constexpr std::uint64_t kHeadWidth = 64;
    static constexpr std::uint64_t kVocabulary = 32000;
    static constexpr std::uint64_t kExpansion = 4;
    static constexpr std::uint64_t kMaxTokens = 1U << 17U;

    static std::vector<Parameter> parameters_with(std::initializer_list<Parameter> more) {
        std::vector<Parameter> parameters{count_parameter("layers", "12", 1024, "layers of the model"),
                                          count_parameter("width", "768", 1U << 16U, "its hidden width")};
        parameters.insert(parameters.end(), more);
        return parameters;
    }

    Transformer(const Settings& settings, Bytes element)
        : layers_(settings.count("layers")), width_(settings.count("width")), element_(element) {}

    [[nodiscard]] std::uint64_t layers() const { return layers_; }
    [[nodiscard]] Bytes hidden(std::uint64_t tokens) const { return tensor(tokens * width_); }
    [[nodiscard]] Bytes logits(std::uint64_t tokens) const { return tensor(tokens * kVocabulary); }

    [[nodiscard]] Bytes scores(std::uint64_t queries, std::uint64_t keys) const {
        return tensor(std::max<std::uint64_t>(width_ / kHeadWidth, 1) * queries * keys);
    }

    /// The embedding; then each layer's norm, QKV, attention output, and two feed-forward matrices.
    [[nodiscard]] std::vector<Bytes> weights() const {
        std::vector<Bytes> sizes{hidden(kVocabulary)};
        for (std::uint64_t layer = 0; layer < layers_; ++layer) {
            sizes.insert(sizes.end(), {hidden(1), hidden(3 * width_), hidden(width_), hidden(kExpansion * width_),
                                       hidden(kExpansion * width_)});
        }
        return sizes;
    }

private:
    [[nodiscard]] Bytes tensor(std::uint64_t elements) const { return Bytes{elements * raw(element_)}; }

    std::uint64_t layers_;
    std::uint64_t width_;
    Bytes element_;
};

/// Allocates the result of a kernel, which takes a launch and 100 bytes a nanosecond.
inline Slot compute(Script& script, Bytes size, std::string_view tag) {
    const Slot result = script.alloc(size, tag);
    script.pass(Nanos{5000 + std::min(raw(size), raw(1_GiB)) / 100});
    return result;
}

} // namespace allocsim
