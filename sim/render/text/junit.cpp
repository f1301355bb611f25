#include "sim/render/text/junit.hpp"

#include "sim/render/escape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace allocsim {

std::string junit_xml(std::string_view suite, std::span<const JunitCase> cases) {
    const auto has_failed = [](const JunitCase& test) { return !test.failure.empty(); };
    std::string xml = fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                                  "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\">\n",
                                  xml_text(suite), cases.size(), std::ranges::count_if(cases, has_failed));
    for (const JunitCase& test : cases) {
        const std::string details = xml_text(test.details);
        xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n      {}\n    </testcase>\n",
                           xml_text(test.group), xml_text(test.name),
                           has_failed(test) ? fmt::format(R"(<failure type="{}" message="{}">{}</failure>)",
                                                          xml_text(test.failure), xml_text(test.message), details)
                                            : fmt::format("<system-out>{}</system-out>", details));
    }
    return xml + "  </testsuite>\n</testsuites>\n";
}

} // namespace allocsim
