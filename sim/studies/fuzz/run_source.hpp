#pragma once

#include "sim/studies/fuzz/coverage.hpp"
#include "sim/studies/fuzz/gauge.hpp"

namespace allocsim {

/// The trials of a campaign, by their number. Most are short and random; some are long-lived heaps; with recordings,
/// the short ones are made from those; and with coverage, half are made from earlier runs that reached new code.
class RunSource {
public:
    /// All must outlive it.
    RunSource(const Target& target, std::uint64_t seed, const Pinned& pinned, std::span<const Trial> recordings)
        : target_(target), seed_(seed), pinned_(pinned), recordings_(recordings) {}

    /// Whether any run before that one is a long-lived heap, which needs `gauge`.
    static bool ages_before(std::uint64_t run);

    /// It is the same until the next `learn`.
    [[nodiscard]] Trial trial_for(std::uint64_t run) const;
    /// Whether that trial is `decode_trial` of the run's words, so that shrinking the words shrinks it.
    [[nodiscard]] bool is_made_of_words(std::uint64_t run) const { return kind_of(run) == Kind::Random; }
    [[nodiscard]] bool is_short(std::uint64_t run) const { return kind_of(run) > Kind::WholeRecording; }

    /// Takes what the runs from `first_run` on discovered.
    void learn(std::uint64_t first_run, std::span<const Discoveries> found);
    [[nodiscard]] bool is_guided() const { return !leads_.empty(); }

    Coverage coverage;
    std::optional<Gauge> gauge;

private:
    enum class Kind : std::uint8_t { Aged, WholeRecording, Excerpt, Guided, Random };

    /// A discovery, and the position in `corpus_` of the trial that made it.
    struct Lead {
        Discovery discovery;
        std::size_t trial;
    };

    [[nodiscard]] Kind kind_of(std::uint64_t run) const;
    [[nodiscard]] Trial from_recording(std::uint64_t run, const TrialWords& words) const;
    [[nodiscard]] Trial from_corpus(const TrialWords& words) const;

    const Target& target_;
    std::uint64_t seed_;
    const Pinned& pinned_;
    std::span<const Trial> recordings_;
    std::vector<Trial> corpus_;
    std::vector<Lead> leads_;
};

} // namespace allocsim
