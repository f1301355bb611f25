#pragma once

#include "sim/studies/fuzz/trial.hpp"

namespace allocsim {

/// Stands in for a child's standard error, which is where a sanitizer reports and a failed assertion says why.
class ErrorStream {
public:
    /// Throws MachineError.
    ErrorStream();
    ErrorStream(const ErrorStream&) = delete;
    ErrorStream& operator=(const ErrorStream&) = delete;
    ~ErrorStream();

    [[nodiscard]] int descriptor() const { return descriptor_; }

private:
    int descriptor_;
};

/// What was written to an `ErrorStream`.
struct ErrorText {
    /// A sanitizer's report.
    std::optional<Failure> report{};
    std::string last_line{};
};

/// Takes it out of the stream.
ErrorText take_error_text(int descriptor);

} // namespace allocsim
