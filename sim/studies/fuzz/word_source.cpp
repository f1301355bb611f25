#include "sim/studies/fuzz/word_source.hpp"

#include <rapidcheck.h>

namespace allocsim {
namespace {

using WordList = std::vector<std::uint64_t>;

/// The edits of a trace's own events do the rest, and better.
constexpr std::size_t kMostWordShrinks = 400;

/// Short traces come first and often, since they fail legibly; long ones reach deep states.
int most_events(std::uint64_t run) { return run % 128 == 127 ? 4096 : 16 << (run % 6); }

/// Whole words, decoded by us: composed generators are several times slower, and differ between rapidcheck's releases.
rc::Gen<std::uint64_t> any_word() { return rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()); }

WordList setup_words(std::uint64_t seed, std::uint64_t run) {
    return rc::gen::container<WordList>(TrialWords::kSetup, any_word())(rc::Random({seed, run, 0, 0}), rc::kNominalSize)
        .value();
}

rc::Shrinkable<WordList> event_words(std::uint64_t seed, std::uint64_t run) {
    return rc::gen::container<WordList>(any_word())(rc::Random({seed, run, 1, 0}),
                                                    most_events(run) / int{kEventsInAWord});
}

TrialWords words_of(const WordList& setup, const WordList& events) {
    return {std::span(setup).first<TrialWords::kSetup>(), events};
}

} // namespace

void with_words(std::uint64_t seed, std::uint64_t run, const std::function<void(const TrialWords&)>& use) {
    use(words_of(setup_words(seed, run), event_words(seed, run).value()));
}

void shrink_words(std::uint64_t seed, std::uint64_t run, const std::function<bool(const TrialWords&)>& still_fails) {
    const WordList setup = setup_words(seed, run);
    rc::Seq<rc::Shrinkable<WordList>> smaller = event_words(seed, run).shrinks();
    for (std::size_t tries = 0; tries < kMostWordShrinks; ++tries) {
        const rc::Maybe<rc::Shrinkable<WordList>> candidate = smaller.next();
        if (!candidate) {
            return;
        }
        if (still_fails(words_of(setup, candidate->value()))) {
            smaller = candidate->shrinks();
        }
    }
}

} // namespace allocsim
