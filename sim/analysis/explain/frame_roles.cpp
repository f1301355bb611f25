#include "sim/analysis/explain/frame_roles.hpp"
#include "traces/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace allocsim {
namespace {

std::string place_name(std::string_view file, std::uint64_t line, std::string_view function) {
    std::string name(file == "??" ? "" : file);
    name += line > 0 && !name.empty() ? fmt::format(":{}", line) : "";
    return name.empty() || function.empty() ? name.append(function) : fmt::format("{} ({})", name, function);
}

NamedFrame name_python_frame(std::string_view file, std::uint64_t line, std::string_view function) {
    std::string path = '/' + std::string(file);
    std::ranges::replace(path, '\\', '/');
    constexpr std::string_view kPackages = "-packages/";
    const std::size_t packages = has_any(path, {"/site-packages/", "/dist-packages/"}) ? path.rfind(kPackages) : 0;
    const std::string_view shown = packages > 0 ? std::string_view(path).substr(packages + kPackages.size()) : file;

    FrameRole role = FrameRole::Own;
    if (starts_with_any(
            function, {"__torch_function__", "__torch_dispatch__", "_call_impl", "_wrapped_call_impl", "decorate_"}) ||
        (packages == 0 && has_any(path, {"/lib/python", "/lib64/python", "/Lib/", "/<frozen "}))) {
        role = FrameRole::Noise;
    } else if (path.starts_with("/torch/") ||
               has_any(path, {"-packages/torch/", "-packages/jax/", "/torch/nn/", "/torch/optim/", "/torch/autograd/",
                              "/torch/_", "/torch/utils/", "/torch/cuda/", "/torch/amp/", "/torch/distributed/",
                              "/torch/fx/", "/torch/functional.py"})) {
        role = FrameRole::Framework;
    } else if (packages > 0 || has_any(path, {"/torchinductor_", "/<eval_with_key>"})) {
        role = FrameRole::Library;
    }
    return {role, place_name(shown, line, function), function == "forward", work_of_python_frame(path, function),
            place_name(shown, 0, function)};
}

struct WrittenFrame {
    std::string_view file;
    std::string_view function;
};

/// A Python frame in one string ends in its function, as `a.py:3 (f)`, `a.py(3): f` and `a.py", line 3, in f` do.
std::optional<WrittenFrame> split_frame(std::string_view text) {
    constexpr std::string_view kEnding = ".py";
    const std::size_t dot = text.rfind(kEnding);
    const std::size_t end = text.find_last_not_of(") ") + 1;
    const std::size_t start = text.substr(0, end).find_last_of(" (:") + 1;
    if (dot == std::string_view::npos || start <= dot + kEnding.size() ||
        parse_digits(text.substr(start, end - start))) {
        return std::nullopt;
    }
    return WrittenFrame{text.substr(0, dot + kEnding.size()), text.substr(start, end - start)};
}

/// The word between `prefix` and `suffix`, if the text starts that way.
std::string_view word_between(std::string_view text, std::string_view prefix, std::string_view suffix) {
    const std::string_view rest = text.starts_with(prefix) ? text.substr(prefix.size()) : "";
    const std::string_view word = rest.substr(0, rest.find(':'));
    return rest.substr(word.size()).starts_with(suffix) ? word : "";
}

NamedFrame name_native_frame(std::string_view file, std::uint64_t line, std::string_view function) {
    if (const std::string_view node = word_between(function, "torch::autograd::generated::", "::apply");
        !node.empty()) {
        return {FrameRole::Backward, std::string(node), false, Work::Backward};
    }
    if (function.starts_with("torch::autograd::Engine::")) {
        return {FrameRole::Backward, "", false, Work::Backward};
    }
    // What a profile shows among its calls.
    if (function.starts_with("autograd::engine::evaluate_function")) {
        return {FrameRole::Backward, std::string(trim(function.substr(function.rfind(':') + 1))), false,
                Work::Backward};
    }
    if (const bool is_module = function.starts_with("nn.Module: ");
        is_module || function.starts_with("Optimizer.step")) {
        return {FrameRole::Framework, std::string(function), false, is_module ? Work::Forward : Work::Optimizer};
    }
    if (const std::string_view name = word_between(function, "at::_ops::", "::call"); !name.empty()) {
        return {FrameRole::Operator, fmt::format("aten::{}", name)};
    }
    const bool is_noise =
        has_any(function, {"c10::", " at::", "THPVariable", "THCPModule"}) ||
        starts_with_any(function, {"at::", "torch::", "Py", "_Py", "_start", "__libc", "start_thread", "__clone"});
    // Without its arguments, which can run to pages.
    const std::string name =
        place_name(file, line, function.substr(0, function.find('(', function.starts_with('(') ? 1 : 0)));
    return {is_noise || name.empty() ? FrameRole::Noise : FrameRole::Native, name};
}

} // namespace

NamedFrame name_frame(std::string_view file, std::uint64_t line, std::string_view function) {
    file.remove_prefix(file.size() - std::min(file.size(), kLongestName));
    function = function.substr(0, kLongestName);
    if (const std::optional<WrittenFrame> written = line == 0 && function.empty() ? split_frame(file) : std::nullopt) {
        // It keeps its own spelling.
        NamedFrame named = name_python_frame(written->file, 0, written->function);
        named.name = name_python_frame(file, 0, "").name;
        return named;
    }
    const bool is_python =
        file.starts_with('<') || file.ends_with(".py") || has_any(file, {".py:", ".py(", ".py\"", ".py ", ".ipynb"});
    return is_python ? name_python_frame(file, line, function) : name_native_frame(file, line, function);
}

} // namespace allocsim
