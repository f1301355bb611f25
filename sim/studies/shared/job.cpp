#include "sim/studies/shared/job.hpp"

#include "sim/engine/parallel.hpp"

#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>

namespace allocsim {
namespace {

/// So many GPUs are all solved for at once.
constexpr std::size_t kFewGpus = 8;

auto need_of(const Experiment& experiment) {
    const PreparedTrace& prepared = experiment.prepared;
    return std::pair{!prepared.lacks_history(),
                     saturating_add(prepared.summary.peak_requested, prepared.trace().header.baseline)};
}

/// Whether it has more to say of the job than those do: a greater need, or a doubt of a kind that none has.
bool says_more(const Experiment& experiment, const Experiments& deciding) {
    const auto is_first = [&](auto value_of) {
        return std::ranges::all_of(deciding, [&](const Experiment& other) {
            return value_of(other.prepared) < value_of(experiment.prepared);
        });
    };
    return need_of(deciding.neediest()) < need_of(experiment) ||
           is_first([](const PreparedTrace& one) { return one.summary.fatal_request.has_value(); }) ||
           is_first([](const PreparedTrace& one) { return !one.why_at_least().empty(); }) ||
           is_first([](const PreparedTrace& one) { return one.may_be_too_low(); }) ||
           is_first([](const PreparedTrace& one) {
               return one.lacks_history() ? one.recorded.peak_reserved : std::nullopt;
           });
}

bool can_be_read_again(const TraceSource& source) {
    std::error_code missing;
    return source.path != "-" && !std::filesystem::is_other(source.path, missing);
}

/// Holds one file's warnings back while files are read side by side, so that their order is the files'.
struct Relay {
    std::vector<Notice> held;
    std::function<void(const Notice&)> forward;
};

class JobSolver {
public:
    JobSolver(Experiments& deciding, std::span<const TraceSource> sources, const RunConditions& conditions,
              const Listener& listener, const JobQuestion& question)
        : deciding_(deciding), files_(sources), conditions_(conditions), listener_(listener),
          quieter_(files_.without_repeats(listener)), question_(question), devices_(files_.size()) {}

    void run() {
        open_first();
        for (std::size_t most = 2; !deciding_.empty(); most = std::min(2 * most, kMaxEvents)) {
            question_.solve();
            if (!check_others(most)) {
                break;
            }
        }

        deciding_.unreadable = files_.settle(listener_);
    }

private:
    /// Of a file, and of a GPU among that file's.
    using Place = std::pair<std::size_t, std::size_t>;

    std::deque<Experiment> open(std::size_t file, const Listener& listener) {
        std::deque<Experiment> experiments =
            experiments_on_every_gpu(files_.source(file), conditions_, listener, files_.size() > 1);
        devices_[file].clear();
        for (const Experiment& experiment : experiments) {
            devices_[file].push_back(experiment.trace().header.device);
        }
        return experiments;
    }

    void keep(Place place, Experiment experiment) {
        deciding_.push_back(std::move(experiment));
        kept_.insert(place);
    }

    /// All of a few files, or else the first that can be read; and any that can be read only once.
    void open_first() {
        for (std::size_t file = 0; file < files_.size(); ++file) {
            const bool is_now_or_never = !can_be_read_again(files_.source(file));
            if (!is_now_or_never && !deciding_.empty() && files_.size() > kFewGpus) {
                waiting_.push_back({file, true});
                continue;
            }
            files_.attempt(file, [&] {
                std::deque<Experiment> experiments = open(file, quieter_);
                const std::size_t count = is_now_or_never ? experiments.size() : std::min(experiments.size(), kFewGpus);
                for (std::size_t gpu = 0; gpu < count; ++gpu) {
                    experiments[gpu].prepared.ready_predictions();
                    keep({file, gpu}, std::move(experiments[gpu]));
                }
                if (count < experiments.size()) {
                    waiting_.push_back({file, false});
                }
            });
        }
        count_gpus();
    }

    void count_gpus() {
        deciding_.files = 0;
        deciding_.devices.clear();
        for (const std::vector<std::string>& devices : devices_) {
            deciding_.files += devices.empty() ? 0U : 1U;
            deciding_.devices.insert(deciding_.devices.end(), devices.begin(), devices.end());
        }
    }

    /// Adds up to so many of those for which the answer fails, the neediest first. Returns whether there were any.
    bool check_others(std::size_t most) {
        using Rank = std::pair<decltype(need_of(deciding_.front())), Place>;
        const auto is_needier = [](const Rank& a, const Rank& b) {
            return std::pair{b.first, a.second} < std::pair{a.first, b.second};
        };
        std::map<Rank, Experiment, decltype(is_needier)> failing(is_needier);
        std::mutex mutex;
        std::vector<std::shared_ptr<Relay>> relays(waiting_.size());
        const auto check_file = [&](std::size_t turn) {
            const std::size_t file = waiting_[turn].file;
            const auto relay = relays[turn] = std::make_shared<Relay>();
            const auto warn = [relay](const Notice& notice) {
                relay->forward ? relay->forward(notice) : relay->held.push_back(notice);
            };
            std::deque<Experiment> experiments = open(file, {.warn = warn});
            for (std::size_t gpu = 0; gpu < experiments.size(); ++gpu) {
                Experiment& experiment = experiments[gpu];
                if (kept_.contains({file, gpu})) {
                    continue;
                }
                experiment.prepared.ready_predictions();
                if (says_more(experiment, deciding_) || !question_.holds(experiment)) {
                    const Rank rank{need_of(experiment), {file, gpu}};
                    const std::scoped_lock lock(mutex);
                    failing.emplace(rank, std::move(experiment));
                    if (failing.size() > most) {
                        failing.erase(std::prev(failing.end()));
                    }
                }
            }
        };
        const Progress progress = waiting_.empty() ? Progress{} : listener_.begin("checking ranks");
        std::atomic<std::uint64_t> done = 0;
        parallel_for(waiting_.size(), question_.jobs, [&](std::size_t turn) {
            files_.attempt(waiting_[turn].file, [&] { check_file(turn); });
            if (progress) {
                progress(++done, waiting_.size());
            }
        });
        for (std::size_t turn = 0; turn < waiting_.size(); ++turn) {
            if (std::exchange(waiting_[turn].is_unread, false)) {
                std::ranges::for_each(relays[turn]->held, quieter_.warn);
            }
            relays[turn]->forward = quieter_.warn;
        }
        count_gpus();
        for (auto& [rank, experiment] : failing) {
            keep(rank.second, std::move(experiment));
        }
        return !failing.empty();
    }

    struct WaitingFile {
        std::size_t file;
        bool is_unread;
    };

    Experiments& deciding_;
    JobFiles files_;
    const RunConditions& conditions_;
    const Listener& listener_;
    Listener quieter_;
    const JobQuestion& question_;
    /// By file; none for one that has not been read.
    std::vector<std::vector<std::string>> devices_;
    /// Those with a GPU that is not among the first few.
    std::vector<WaitingFile> waiting_;
    std::set<Place> kept_;
};

} // namespace

const Experiment& Experiments::neediest() const { return *std::ranges::max_element(*this, {}, need_of); }

void solve_for_job(Experiments& deciding, std::span<const TraceSource> sources, const RunConditions& conditions,
                   const Listener& listener, const JobQuestion& question) {
    JobSolver(deciding, sources, conditions, listener, question).run();
}

} // namespace allocsim
