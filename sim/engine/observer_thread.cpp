#include "sim/engine/observer_thread.hpp"

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace allocsim {

/// A ring of batches: the engine fills one while the thread empties the others.
class ObserverThread::Relay {
public:
    explicit Relay(RunObserver& observer) : observer_(observer), thread_([this] { empty_batches(); }) {}
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;

    ~Relay() {
        announce([this] { is_ending_ = true; });
        thread_.join();
    }

    void add(const RunChunk& chunk) {
        Batch& batch = batches_.at(filled_ % kBatches);
        batch.end_event = chunk.end_event;
        batch.placements.insert(batch.placements.end(), chunk.placements.begin(), chunk.placements.end());
        batch.notes.insert(batch.notes.end(), chunk.notes.begin(), chunk.notes.end());
        if (batch.end_event - batch.first_event >= kBatchLength || batch.notes.size() >= kBatchLength) {
            hand_over(kBatches - 1);
        }
    }

    /// Passes on the batch that is being filled, and waits until at most `most_behind` are left to empty.
    void hand_over(std::size_t most_behind) {
        const std::size_t end_event = batches_.at(filled_ % kBatches).end_event;
        announce([this] { ++filled_; });
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return error_ || filled_ - emptied_ <= most_behind; });
        if (error_) {
            std::rethrow_exception(error_);
        }
        Batch& next = batches_.at(filled_ % kBatches);
        next.first_event = next.end_event = end_event;
        next.placements.clear();
        next.notes.clear();
    }

private:
    /// Long enough that waking a thread costs little beside it, and short enough to stay in cache.
    static constexpr std::size_t kBatchLength = 8192;
    static constexpr std::size_t kBatches = 4;

    struct Batch {
        std::size_t first_event = 0;
        std::size_t end_event = 0;
        std::vector<Placement> placements;
        std::vector<Note> notes;
    };

    template <class Change>
    void announce(Change change) {
        {
            const std::scoped_lock lock(mutex_);
            change();
        }
        changed_.notify_one();
    }

    bool await_batch() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return is_ending_ || emptied_ < filled_; });
        return !is_ending_;
    }

    void empty_batches() {
        try {
            while (await_batch()) {
                const Batch& batch = batches_.at(emptied_ % kBatches);
                observer_.take({batch.first_event, batch.end_event, batch.placements, batch.notes});
                announce([this] { ++emptied_; });
            }
        } catch (...) {
            announce([this] { error_ = std::current_exception(); });
        }
    }

    RunObserver& observer_;
    std::array<Batch, kBatches> batches_;
    std::mutex mutex_;
    std::condition_variable changed_;
    // Each count is written by one thread only, which may so read it without the lock.
    std::size_t filled_ = 0;
    std::size_t emptied_ = 0;
    bool is_ending_ = false;
    std::exception_ptr error_;
    // After all that it uses.
    std::thread thread_;
};

ObserverThread::ObserverThread(RunObserver& observer) : observer_(observer) {
    try {
        relay_ = std::make_unique<Relay>(observer);
    } catch (const std::system_error&) {
        relay_ = nullptr;
    }
}

ObserverThread::~ObserverThread() = default;

Flow ObserverThread::take(const RunChunk& chunk) {
    if (relay_) {
        relay_->add(chunk);
    } else {
        observer_.take(chunk);
    }
    return Flow::Continue;
}

void ObserverThread::finish() {
    if (relay_) {
        relay_->hand_over(0);
    }
}

} // namespace allocsim
