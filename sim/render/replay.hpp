#pragma once

#include "sim/render/paint.hpp"
#include "sim/studies/shared/report.hpp"

namespace allocsim {

// Here and in the headers beside this one, `name` is the trace's, ready to print. The text is for people and may
// change. The JSON is one object and a newline, and its keys are public: add to them, never rename them.

/// A brief text fits about a screen.
enum class Detail : bool { Brief, All };

std::string replay_text(std::string_view name, const PreparedTrace& prepared, const Report& report, Paint paint,
                        Detail detail = Detail::Brief);
std::string replay_json(const PreparedTrace& prepared, const Report& report);
/// A whole HTML document. The report needs its explanation and its picture.
std::string replay_page(std::string_view name, const PreparedTrace& prepared, const Report& report);

} // namespace allocsim
