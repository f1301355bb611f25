#include "sim/render/html/document.hpp"

#include "traces/base/short_paths.hpp"

#include <zlib.h>

namespace allocsim {
namespace {

std::string compact(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string replaced(std::string_view text, char unsafe, std::string_view escape) {
    std::string result;
    result.reserve(text.size());
    for (const char c : text) {
        result += c == unsafe ? escape : std::string_view(&c, 1);
    }
    return result;
}

std::string base64(std::span<const unsigned char> bytes) {
    constexpr std::string_view kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    text.reserve(bytes.size() / 3 * 4 + 4);
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
        std::uint32_t group = 0;
        for (std::size_t byte = 0; byte < 3; ++byte) {
            group = (group << 8U) | (byte < count ? bytes[at + byte] : 0U);
        }
        for (std::size_t digit = 0; digit < 4; ++digit) {
            text += digit <= count ? kBase64Digits[(group >> (18 - 6 * digit)) & 63U] : '=';
        }
    }
    return text;
}

void collect_strings(Json& json, std::vector<std::string*>& strings) {
    if (json.is_string()) {
        strings.push_back(json.get_ptr<std::string*>());
    } else if (json.is_structured()) {
        for (Json& member : json) {
            collect_strings(member, strings);
        }
    }
}

} // namespace

void shorten_paths(Json& data) {
    std::vector<std::string*> strings;
    collect_strings(data, strings);
    std::vector<std::string_view> texts(strings.size());
    std::ranges::transform(strings, texts.begin(), [](const std::string* text) { return std::string_view(*text); });
    const ShortPaths paths(texts);
    for (std::string* text : strings) {
        *text = paths.in(*text);
    }
}

std::string fill_page(std::string_view page_template, std::string_view title, const Json& data) {
    std::string page;
    const auto fill = [&](std::string_view slot, std::string_view text) {
        const std::size_t at = page_template.find(slot);
        page.append(page_template.substr(0, at)).append(text);
        page_template.remove_prefix(at + slot.size());
    };
    fill("{{title}}", replaced(replaced(title, '&', "&amp;"), '<', "&lt;"));
    // Without a `<`, nothing in the data can end its script element or start a comment.
    fill("{{data}}", replaced(compact(data), '<', "\\u003c"));
    return page.append(page_template);
}

std::string packed(const Json& json) {
    // Higher levels take several times as long on columns of numbers, and save little.
    constexpr int kLevel = 4;
    const std::string text = compact(json);
    uLongf size = compressBound(text.size());
    std::vector<unsigned char> bytes(size);
    if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), kLevel) != Z_OK) {
        throw std::bad_alloc();
    }
    return base64(std::span(bytes).first(size));
}

} // namespace allocsim
