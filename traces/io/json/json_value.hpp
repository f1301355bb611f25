#pragma once

#include "traces/base/units.hpp"

#include <string_view>

namespace allocsim {

/// A parsed value that keeps its text, so numbers are read exactly and errors can quote them.
/// Its descendants follow it in memory. The typed accessors throw InputError, naming the key.
struct JsonValue {
    enum class Type : std::uint8_t { Null, Boolean, Number, String, Array, Object };

    class Iterator {
    public:
        explicit Iterator(const JsonValue* value) : value_(value) {}
        const JsonValue& operator*() const { return *value_; }
        void operator++() { value_ += value_->extent; }
        bool operator==(const Iterator&) const = default;

    private:
        const JsonValue* value_;
    };

    /// An array's elements have the array's key.
    std::string_view key{};
    std::string_view source{};
    /// A string's content, without escapes.
    std::string_view content{};
    /// The value, if `is_plain_unsigned`.
    std::uint64_t number = 0;
    /// The number of values in this one, itself included.
    std::uint32_t extent = 1;
    Type type = Type::Null;
    bool is_plain_unsigned = false;

    [[nodiscard]] Iterator begin() const { return Iterator{this + 1}; }
    [[nodiscard]] Iterator end() const { return Iterator{this + extent}; }
    /// An object's member, or null if it is absent or JSON's null.
    [[nodiscard]] const JsonValue* find(std::string_view name) const;
    [[nodiscard]] const JsonValue& at(std::string_view name) const;

    [[nodiscard]] bool is_negative() const {
        return !is_plain_unsigned && number_text().starts_with('-') && magnitude() != 0;
    }
    /// An integer, without its sign. It may stand in quotes, and there in hex too.
    [[nodiscard]] std::uint64_t magnitude() const { return is_plain_unsigned ? number : unusual_magnitude(); }
    [[nodiscard]] std::uint64_t as_unsigned() const { return is_plain_unsigned ? number : unusual_unsigned(); }
    /// An address, which writers give as signed or unsigned.
    [[nodiscard]] Address as_address() const { return Address{is_negative() ? 0 - magnitude() : magnitude()}; }
    [[nodiscard]] std::string_view as_string() const;
    [[nodiscard]] bool as_boolean() const;
    [[nodiscard]] const JsonValue& as_list_of_objects() const;

    [[noreturn]] void refuse(std::string_view problem) const;

private:
    [[nodiscard]] std::string_view number_text() const;
    [[nodiscard]] std::uint64_t unusual_magnitude() const;
    [[nodiscard]] std::uint64_t unusual_unsigned() const;
};

} // namespace allocsim
