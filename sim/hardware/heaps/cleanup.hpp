#pragma once

#include <exception>
#include <utility>

namespace allocsim {

/// For destructors: one thing that cannot be given back must not keep the others. Returns whether it worked.
template <class Action>
bool attempt(const Action& action) noexcept {
    try {
        action();
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

/// Attempts an action when it goes, unless it is dismissed.
template <class Action>
class Undo {
public:
    explicit Undo(Action action) : action_(std::move(action)) {}
    Undo(const Undo&) = delete;
    Undo& operator=(const Undo&) = delete;
    ~Undo() {
        if (is_due_) {
            attempt(action_);
        }
    }

    void dismiss() { is_due_ = false; }

private:
    Action action_;
    bool is_due_ = true;
};

} // namespace allocsim
