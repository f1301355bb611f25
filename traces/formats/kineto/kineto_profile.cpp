#include "traces/formats/kineto/kineto_profile.hpp"

#include "traces/base/text.hpp"
#include "traces/io/json/json_document.hpp"
#include "traces/io/json/json_stream.hpp"
#include "traces/io/text/preamble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace allocsim {
namespace {

using MemoryEvent = KinetoProfile::MemoryEvent;

constexpr std::string_view kStepPrefix = "ProfilerStep#";
constexpr std::string_view kBackwardPrefix = "autograd::engine::evaluate_function";
constexpr std::string_view kOptimizerPrefix = "Optimizer.step#";
constexpr std::string_view kPythonCategory = "python_function";
constexpr std::string_view kStackKey = "Call stack";

bool contains(std::string_view text, std::string_view part) {
    return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

/// Tools that rewrite a profile may change the letter case of its keys.
const JsonValue* find_any_case(const JsonValue& object, std::string_view key) {
    if (const JsonValue* exact = object.find(key)) {
        return exact;
    }
    for (const JsonValue& member : object) {
        if (member.key.size() == key.size() && to_lower(member.key) == to_lower(key)) {
            return object.find(member.key);
        }
    }
    return nullptr;
}

const JsonValue& at_any_case(const JsonValue& object, std::string_view key) {
    const JsonValue* member = find_any_case(object, key);
    return member != nullptr ? *member : object.at(key);
}

/// From the decimal text, because microseconds since 1970 in nanoseconds are beyond a double's exact range.
std::optional<std::uint64_t> micros_to_nanos(std::string_view decimal) {
    constexpr std::uint64_t kLargestExponent = 16;
    std::uint64_t scale = 1000;
    // The profiler writes no exponent, but tools that rewrite its files may.
    const std::size_t mark = decimal.find_first_of("eE");
    if (mark != std::string_view::npos) {
        const std::string_view digits = decimal.substr(mark + 1);
        const std::optional<std::uint64_t> exponent = parse_digits(digits.substr(digits.starts_with('+') ? 1 : 0));
        if (!exponent || *exponent > kLargestExponent) {
            return std::nullopt;
        }
        for (std::uint64_t power = 0; power < *exponent; ++power) {
            scale *= 10;
        }
    }
    return parse_scaled(decimal.substr(0, mark), scale);
}

std::string_view plain_text(const JsonValue* value) {
    if (value == nullptr) {
        return "";
    }
    return value->type == JsonValue::Type::String ? trim(value->content) : value->source;
}

Nanos time_of(const JsonValue& event) {
    const JsonValue& stamp = at_any_case(event, "ts");
    const auto nanos = micros_to_nanos(plain_text(&stamp));
    if (!nanos) {
        stamp.refuse("is not a time; expected microseconds as a plain decimal");
    }
    return Nanos{*nanos};
}

std::string device_of(const JsonValue& args) {
    struct DeviceType {
        std::uint64_t code;
        std::string_view name;
    };
    constexpr auto kTypes =
        std::to_array<DeviceType>({{1, "cuda"}, {6, "hip"}, {12, "xpu"}, {13, "mps"}, {20, "privateuse1"}});
    const std::uint64_t code = at_any_case(args, "Device Type").as_unsigned();
    if (code == 0) {
        return "cpu";
    }
    const auto* type = std::ranges::find(kTypes, code, &DeviceType::code);
    const std::string name = type != kTypes.end() ? std::string(type->name) : fmt::format("type{}", code);
    const JsonValue& id = at_any_case(args, "Device Id");
    return id.is_negative() ? name : fmt::format("{}:{}", name, id.magnitude());
}

class ProfileReader {
public:
    explicit ProfileReader(Input& input) : stream_(input, skip_preamble(input).lines + 1) {}

    KinetoProfile read() && {
        if (stream_.accept('[')) {
            read_events();
        } else {
            read_members();
        }
        stream_.expect_end();
        profile_.calls.finish();
        return std::move(profile_);
    }

private:
    void read_members() {
        bool has_events = false;
        stream_.expect('{');
        while (!stream_.accept('}')) {
            const bool is_events = to_lower(stream_.value().substr(0, 16)) == R"("traceevents")";
            stream_.expect(':');
            if (is_events) {
                stream_.expect('[');
                read_events();
            } else {
                stream_.value();
            }
            has_events = has_events || is_events;
            stream_.accept(',');
        }
        if (!has_events) {
            throw InputError(stream_.place() + R"(: this JSON object has no "traceEvents", so it is not a PyTorch )"
                                               R"(profile; a native trace has one event a line, each with an "op")");
        }
    }

    void read_events() {
        while (!stream_.accept(']')) {
            const std::string_view text = stream_.value();
            at_position([&] { return stream_.place(); }, [&] { read_event(text); });
            stream_.accept(',');
        }
    }

    void read_event(std::string_view text) {
        const bool may_be_memory = contains(text, R"("[memory]")") || contains(text, R"("[OutOfMemory]")");
        const bool may_be_step = contains(text, kStepPrefix);
        const auto has = [text](std::string_view part) { return contains(text, part); };
        if (!may_be_memory && !may_be_step &&
            std::ranges::none_of(std::array{kPythonCategory, kBackwardPrefix, kOptimizerPrefix, kStackKey}, has)) {
            return;
        }
        try {
            const JsonValue& event = document_.parse_padded(text);
            const JsonValue* name = find_any_case(event, "name");
            if (name == nullptr) {
                return;
            }
            if (name->content == "[memory]" || name->content == "[OutOfMemory]") {
                read_memory_event(event, name->content != "[memory]");
            } else if (name->content.starts_with(kStepPrefix)) {
                read_step(event, name->content);
            } else {
                read_call(event, name->content);
            }
        } catch (const JsonSyntaxError& error) {
            if (may_be_memory) {
                throw InputError("malformed JSON in a memory event", error);
            }
            profile_.unreadable_steps += may_be_step ? 1U : 0U;
        }
    }

    void read_memory_event(const JsonValue& event, bool is_failure) {
        const JsonValue& args = at_any_case(event, "args");
        const JsonValue& bytes = at_any_case(args, "Bytes");
        MemoryEvent memory{.time = time_of(event), .size = Bytes{bytes.magnitude()}, .thread = thread_of(event)};
        if (is_failure) {
            memory.action = BlockAction::Failure;
        } else if (bytes.is_negative()) {
            memory.action = BlockAction::Free;
        }
        if (const JsonValue* address = find_any_case(args, "Addr")) {
            memory.address = address->as_address();
        }
        const auto counter = [&](std::string_view key) -> std::optional<Bytes> {
            const JsonValue* total = find_any_case(args, key);
            return total != nullptr && !total->is_negative() ? std::optional{Bytes{total->magnitude()}} : std::nullopt;
        };
        memory.total_allocated = counter("Total Allocated");
        memory.total_reserved = counter("Total Reserved");

        if (memory.size > 0_B) {
            profile_.devices[device_of(args)].push_back(memory);
        }
    }

    void read_step(const JsonValue& event, std::string_view name) {
        const JsonValue* phase = find_any_case(event, "ph");
        const JsonValue* category = find_any_case(event, "cat");
        const bool is_gpu_twin = category != nullptr && category->content == "gpu_user_annotation";
        if (phase != nullptr && phase->content == "X" && !is_gpu_twin) {
            profile_.steps.push_back({time_of(event), std::string(name)});
        }
    }

    ProfileCalls::Thread thread_of(const JsonValue& event) {
        return profile_.calls.thread_named(plain_text(find_any_case(event, "tid")));
    }

    /// A call only names blocks, so one that makes no sense is passed over.
    void read_call(const JsonValue& event, std::string_view name) {
        const auto start = micros_to_nanos(plain_text(find_any_case(event, "ts")));
        const auto length = micros_to_nanos(plain_text(find_any_case(event, "dur")));
        const std::string_view category = plain_text(find_any_case(event, "cat"));
        if (!start || !length || category == "gpu_user_annotation") {
            return;
        }
        const Nanos end = saturating_add(Nanos{*start}, Nanos{*length});
        const JsonValue* args = find_any_case(event, "args");
        const JsonValue* stack =
            args != nullptr && args->type == JsonValue::Type::Object ? find_any_case(*args, kStackKey) : nullptr;
        if (name.starts_with(kBackwardPrefix) || name.starts_with(kOptimizerPrefix) ||
            (category == kPythonCategory && !name.starts_with("<built-in"))) {
            profile_.calls.add(thread_of(event), Nanos{*start}, end, name);
        } else if (stack != nullptr && !stack->content.empty()) {
            profile_.calls.add_with_stack(thread_of(event), Nanos{*start}, end, stack->content);
        }
    }

    JsonStream stream_;
    JsonDocument document_{kLineLimits};
    KinetoProfile profile_;
};

} // namespace

KinetoProfile read_kineto_profile(Input& input) { return ProfileReader(input).read(); }

} // namespace allocsim
