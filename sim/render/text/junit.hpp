#pragma once

#include <span>
#include <string>

namespace allocsim {

struct JunitCase {
    std::string group;
    std::string name;
    /// The kind of failure, and one line on it. Both are empty if the case passed.
    std::string failure;
    std::string message;
    std::string details;
};

/// A whole JUnit XML file, of one suite.
std::string junit_xml(std::string_view suite, std::span<const JunitCase> cases);

} // namespace allocsim
