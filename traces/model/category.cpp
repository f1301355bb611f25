#include "traces/model/category.hpp"

#include "traces/base/text.hpp"

namespace allocsim {
namespace {

/// Each category's own name comes first.
constexpr auto kCategoryWords = std::to_array<std::pair<std::string_view, Category>>({
    {"parameters", Category::Parameters},
    {"parameter", Category::Parameters},
    {"gradients", Category::Gradients},
    {"gradient", Category::Gradients},
    {"optimizer", Category::Optimizer},
    {"optimizer_state", Category::Optimizer},
    {"optimizer state", Category::Optimizer},
    {"activations", Category::Activations},
    {"activation", Category::Activations},
    {"input", Category::Activations},
    {"temporaries", Category::Temporaries},
    {"temporary", Category::Temporaries},
    {"autograd_detail", Category::Temporaries},
    {"other", Category::Other},
    {"unknown", Category::Other},
});

} // namespace

std::string_view category_name(Category category) {
    const auto* word = std::ranges::find(kCategoryWords, category, [](const auto& entry) { return entry.second; });
    return word != kCategoryWords.end() ? word->first : "";
}

Category category_named(std::string_view name) {
    const std::string wanted = folded(name);
    const auto* word = std::ranges::find_if(kCategoryWords, [&](const auto& entry) { return entry.first == wanted; });
    return word != kCategoryWords.end() ? word->second : Category::None;
}

} // namespace allocsim
