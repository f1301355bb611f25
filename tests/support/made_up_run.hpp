#pragma once

#include "tests/support/project.hpp"

#include <fmt/format.h>

namespace allocsim::test {

/// Writes the trace of a made-up PyTorch program. Frames are like `model.py:3 (forward)`, innermost first.
class MadeUpRun {
public:
    using Block = std::size_t;

    Block alloc(std::uint64_t size, const Words& frames, const json& more = json::object()) {
        json event{{"op", "alloc"}, {"id", ++allocs_}, {"size", size}};
        if (!frames.empty()) {
            event["stack"] = frames;
            event["stack"].push_back("train.py:90 (<module>)");
        }
        event.update(more);
        lines_ += event.dump() + '\n';
        return allocs_;
    }

    void free(const std::vector<Block>& blocks) {
        for (const Block block : blocks) {
            lines_ += json{{"op", "free"}, {"id", block}}.dump() + '\n';
        }
    }

    void mark(const std::string& name) { lines_ += json{{"op", "mark"}, {"name", name}}.dump() + '\n'; }

    [[nodiscard]] const std::string& lines() const { return lines_; }

    /// The report of `replay`, with these further options.
    [[nodiscard]] json report(const std::string& options = "", int status = 0) const {
        const Project project;
        project.write("t.jsonl", lines_);
        return json::parse(project.expect(status, "allocsim replay t.jsonl -s direct --json " + options));
    }

private:
    std::string lines_;
    Block allocs_ = 0;
};

} // namespace allocsim::test
