#include "traces/generators/transformer.hpp"

namespace allocsim {
namespace {

/// Serves several requests in turn, in 16-bit floats. Each token regrows its request's KV cache by concatenation.
class Decode {
public:
    Decode(const Settings& settings, Script& script)
        : script_(script), model_(settings, 2_B), longest_(settings.count("tokens")),
          active_(settings.count("requests")) {}

    void run() {
        script_.builder().mark("init");
        for (const Bytes size : model_.weights()) {
            compute(script_, size, "weight");
        }
        std::size_t turn = 0;
        do {
            serve(active_[turn++ % active_.size()]);
        } while (!script_.is_done());
    }

private:
    struct Sequence {
        std::uint64_t length = 0;
        std::uint64_t final_length = 0;
        /// One block for each layer.
        std::vector<Slot> cache;
    };

    void serve(Sequence& sequence) {
        if (sequence.length == 0) {
            script_.mark("request", requests_++);
            sequence.final_length = script_.random().log_uniform((longest_ + 15) / 16, longest_);
            extend(sequence, script_.random().between(1, sequence.final_length));
        } else {
            extend(sequence, 1);
        }
        if (sequence.length == sequence.final_length) {
            for (const Slot block : std::exchange(sequence, {}).cache) {
                script_.free(block);
            }
        }
    }

    void extend(Sequence& sequence, std::uint64_t tokens) {
        sequence.length += tokens;
        Slot hidden = compute(script_, model_.hidden(tokens), "hidden");
        for (std::uint64_t layer = 0; layer < model_.layers(); ++layer) {
            const Slot qkv = compute(script_, model_.hidden(3 * tokens), "qkv");
            const Slot grown = compute(script_, model_.hidden(2 * sequence.length), "kv cache");
            if (layer < sequence.cache.size()) {
                script_.free(std::exchange(sequence.cache[layer], grown));
            } else {
                sequence.cache.push_back(grown);
            }
            script_.free(compute(script_, model_.scores(tokens, sequence.length), "scores"));
            script_.free(qkv);
            const Slot wide = compute(script_, model_.hidden(Transformer::kExpansion * tokens), "feed-forward");
            script_.free(std::exchange(hidden, compute(script_, model_.hidden(tokens), "hidden")));
            script_.free(wide);
        }
        script_.free(compute(script_, model_.logits(1), "logits"));
        script_.free(hidden);
    }

    Script& script_;
    Transformer model_;
    std::uint64_t longest_;
    std::vector<Sequence> active_;
    std::uint64_t requests_ = 0;
};

} // namespace

Workload decode_workload() {
    return {"decode", "LLM serving: a prefill, then one token at a time with a KV cache that grows.",
            Transformer::parameters_with(
                {count_parameter("requests", "4", 4096, "requests served at once"),
                 count_parameter("tokens", "1024", Transformer::kMaxTokens, "the longest sequence")}),
            [](const Settings& settings, Script& script) { Decode(settings, script).run(); }};
}

} // namespace allocsim
