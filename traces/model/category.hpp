#pragma once

#include "traces/base/units.hpp"

#include <array>
#include <string_view>

namespace allocsim {

/// What a block is to a program that trains or runs a model. `None` is for one whose trace does not say.
enum class Category : std::uint8_t { None, Parameters, Gradients, Optimizer, Activations, Temporaries, Other };

inline constexpr std::array kCategories{Category::Parameters,  Category::Gradients,   Category::Optimizer,
                                        Category::Activations, Category::Temporaries, Category::Other};

std::string_view category_name(Category category);

/// Also takes the singular, PyTorch's own names and any letter case. `None` for any other word.
Category category_named(std::string_view name);

class CategoryBytes {
public:
    Bytes& operator[](Category category) { return bytes_.at(raw(category)); }
    Bytes operator[](Category category) const { return bytes_.at(raw(category)); }
    bool operator==(const CategoryBytes&) const = default;

    void add(Category category, Bytes size) { (*this)[category] = saturating_add((*this)[category], size); }
    void remove(Category category, Bytes size) { (*this)[category] = saturating_sub((*this)[category], size); }

private:
    std::array<Bytes, kCategories.size() + 1> bytes_{};
};

} // namespace allocsim
