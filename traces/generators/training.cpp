#include "traces/generators/transformer.hpp"

namespace allocsim {
namespace {

/// Adam in 32-bit floats, on sequences of varying length.
class Training {
public:
    Training(const Settings& settings, Script& script)
        : script_(script), model_(settings, 4_B), batch_(settings.count("batch")), longest_(settings.count("tokens")) {}

    void run() {
        script_.builder().mark("init");
        for (const Bytes size : model_.weights()) {
            compute(script_, size, "weight");
        }
        std::uint64_t step = 0;
        do {
            script_.mark("step", step);
            forward(script_.random().between((longest_ + 7) / 8, longest_));
            backward();
            update(step++ == 0);
        } while (!script_.is_done());
    }

private:
    struct Activation {
        Slot slot;
        Bytes size;
    };

    void save(Bytes size, std::string_view tag) { saved_.push_back({compute(script_, size, tag), size}); }

    void forward(std::uint64_t length) {
        const std::uint64_t tokens = batch_ * length;
        for (std::uint64_t layer = 0; layer < model_.layers(); ++layer) {
            save(model_.hidden(tokens), "norm");
            save(model_.hidden(3 * tokens), "qkv");
            const Slot scores = compute(script_, model_.scores(tokens, length), "scores");
            save(model_.scores(tokens, length), "attention");
            script_.free(scores);
            save(model_.hidden(Transformer::kExpansion * tokens), "feed-forward");
            save(model_.hidden(tokens), "residual");
        }
        save(model_.logits(tokens), "logits");
    }

    /// Each saved activation goes as the gradient passes it, and leaves the gradient of one weight.
    void backward() {
        std::vector<Bytes> weights = model_.weights();
        std::ranges::rotate(weights, weights.begin() + 1); // The embedding doubles as the output matrix.
        Slot incoming = compute(script_, 4_B, "loss");
        for (; !saved_.empty(); saved_.pop_back(), weights.pop_back()) {
            const Slot outgoing = compute(script_, saved_.back().size, "activation gradient");
            gradients_.push_back(compute(script_, weights.back(), "weight gradient"));
            script_.free(saved_.back().slot);
            script_.free(std::exchange(incoming, outgoing));
        }
        script_.free(incoming);
    }

    void update(bool is_first) {
        for (const Bytes size : model_.weights()) {
            if (is_first) {
                compute(script_, size, "optimizer state");
                compute(script_, size, "optimizer state");
            }
            script_.free(compute(script_, size, "optimizer scratch"));
        }
        for (const Slot gradient : std::exchange(gradients_, {})) {
            script_.free(gradient);
        }
    }

    Script& script_;
    Transformer model_;
    std::uint64_t batch_;
    std::uint64_t longest_;
    std::vector<Activation> saved_;
    std::vector<Slot> gradients_;
};

} // namespace

Workload training_workload() {
    return {"training", "Training steps of a transformer: forward, backward and Adam, on varying sequence lengths.",
            Transformer::parameters_with(
                {count_parameter("batch", "8", 4096, "sequences in a step"),
                 count_parameter("tokens", "1024", Transformer::kMaxTokens, "the longest sequence")}),
            [](const Settings& settings, Script& script) { Training(settings, script).run(); }};
}

} // namespace allocsim
