#include "sim/hardware/drivers/host_stream.hpp"

#include "sim/hardware/heaps/pattern.hpp"
#include "traces/base/errors.hpp"

#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace allocsim {
namespace {

/// How much of a stream's work is done. Those that wait for it may outlive the stream.
class Completion {
public:
    void advance() {
        const std::scoped_lock lock(mutex_);
        ++done_;
        advanced_.notify_all();
    }

    void await(std::uint64_t count) {
        std::unique_lock lock(mutex_);
        advanced_.wait(lock, [&] { return done_ >= count; });
    }

private:
    std::mutex mutex_;
    std::condition_variable advanced_;
    std::uint64_t done_ = 0;
};

class HostStream final : public Stream {
public:
    HostStream() : thread_([this] { work(); }) {}
    HostStream(const HostStream&) = delete;
    HostStream& operator=(const HostStream&) = delete;
    ~HostStream() override {
        {
            const std::scoped_lock lock(mutex_);
            is_closing_ = true;
        }
        has_news_.notify_one();
        thread_.join();
    }

    void fill(Address start, Bytes size, std::uint32_t pattern) override {
        enqueue([=] { write_pattern({host_pointer(start), raw(size)}, start, pattern); });
    }

    void read(Address start, std::span<std::byte> into) override {
        enqueue([=] { std::memcpy(into.data(), host_pointer(start), into.size()); });
    }

    void follow(Stream& other) override {
        const auto& leader = dynamic_cast<const HostStream&>(other);
        enqueue([completion = leader.completion_, count = leader.enqueued_] { completion->await(count); });
    }

    void finish() override { completion_->await(enqueued_); }
    void finish_unnoticed() override { finish(); }

private:
    /// The host waits rather than run further ahead than this, as it does for a GPU.
    static constexpr std::uint64_t kDepth = 4096;

    void enqueue(std::function<void()> task) {
        if (enqueued_ > kDepth && enqueued_ % kDepth == 0) {
            completion_->await(enqueued_ - kDepth);
        }
        const std::scoped_lock lock(mutex_);
        tasks_.push_back(std::move(task));
        ++enqueued_;
        has_news_.notify_one();
    }

    /// Empty once the stream is closing and has no work left.
    std::function<void()> next_task() {
        std::unique_lock lock(mutex_);
        has_news_.wait(lock, [this] { return is_closing_ || !tasks_.empty(); });
        if (tasks_.empty()) {
            return {};
        }
        std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        return task;
    }

    void work() {
        while (const std::function<void()> task = next_task()) {
            task();
            completion_->advance();
        }
    }

    std::mutex mutex_;
    std::condition_variable has_news_;
    std::deque<std::function<void()>> tasks_;
    bool is_closing_ = false;
    /// Only the enqueuing thread reads it.
    std::uint64_t enqueued_ = 0;
    std::shared_ptr<Completion> completion_ = std::make_shared<Completion>();
    // After all that it uses.
    std::thread thread_;
};

} // namespace

std::unique_ptr<Stream> make_host_stream() {
    try {
        return std::make_unique<HostStream>();
    } catch (const std::system_error& error) {
        throw MachineError(std::string("host: cannot start a thread for each of the trace's queues: ") + error.what());
    }
}

} // namespace allocsim
