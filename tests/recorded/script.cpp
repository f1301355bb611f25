#include "tests/recorded/script.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <span>
#include <sstream>
#include <thread>

// Beside the vendor's verbs:
//   try STEP            may fail; any other failure ends the program with status 90
//   threads T N         T threads each run the next N steps, with names of their own from then on
//   repeat R N, fork N  the next N steps run R times, or in a child process
//   raise S, exit S, print NAME, pause
namespace recorded {
namespace {

using Step = std::vector<std::string>;
using Names = std::map<std::string, std::uint64_t>;

int call(std::span<const std::string> step, Names& names) {
    std::vector<std::uint64_t*> values;
    for (const std::string& word : step.subspan(1)) {
        values.push_back(&names[word]);
        if (std::isdigit(word[0]) != 0) {
            *values.back() = std::stoull(word) << (word.back() == 'M' ? 20U : 0U);
        }
    }
    static const Verbs own{VERB("raise", std::raise(with[0])), VERB("exit", (std::exit(with[0]), 0)),
                           VERB("print", (std::cout << with[0].bits << '\n'
                                                    << std::flush,
                                          0)),
                           VERB("pause", pause())};
    return (own.contains(step[0]) ? own : vendor_verbs()).at(step[0])(Operands(values));
}

void run(std::span<const Step> steps, Names& names);

void run_block(const Step& head, std::span<const Step> body, Names& names) {
    if (head[0] == "fork") {
        if (fork() == 0) {
            run(body, names);
            _exit(0);
        }
        wait(nullptr);
        return;
    }
    std::vector<std::jthread> threads;
    for (int count = std::stoi(head[1]); count > 0; --count) {
        if (head[0] == "repeat") {
            run(body, names);
        } else {
            threads.emplace_back([body, names]() mutable {
                call(Step{"device", "0"}, names);
                run(body, names);
            });
        }
    }
}

void run(std::span<const Step> steps, Names& names) {
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const Step& step = steps[index];
        if (step[0] == "threads" || step[0] == "repeat" || step[0] == "fork") {
            const std::size_t length = std::stoul(step.back());
            run_block(step, steps.subspan(index + 1, length), names);
            index += length;
        } else if (step[0] == "try") {
            call(std::span(step).subspan(1), names);
        } else if (const int status = call(step, names); status != 0) {
            std::cerr << step[0] << " failed with " << status << '\n';
            _exit(90);
        }
    }
}

} // namespace
} // namespace recorded

/// Also for a program that loads this one as a library.
extern "C" void run_gpu_script(const char* script) {
    std::vector<recorded::Step> steps{{"device", "0"}};
    std::istringstream lines(script);
    for (std::string line; std::getline(lines, line, ';');) {
        std::istringstream words(line);
        recorded::Step step;
        for (std::string word; words >> word;) {
            step.push_back(word);
        }
        if (!step.empty()) {
            steps.push_back(step);
        }
    }
    recorded::Names names;
    recorded::run(steps, names);
}

int main(int count, char** arguments) { run_gpu_script(count > 1 ? arguments[1] : ""); }
