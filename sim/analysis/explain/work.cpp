#include "sim/analysis/explain/work.hpp"

#include "sim/analysis/explain/frame_roles.hpp"
#include "traces/base/text.hpp"

namespace allocsim {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

bool loads_weights(std::string_view path, std::string_view function) {
    if (function == "__init__") {
        return has_any(path, {"/torch/nn/modules/", "/modeling_", "/_fsdp_param.py", "/_flat_param.py"});
    }
    return (function == "_apply" && has_any(path, {"/nn/modules/"})) ||
           is_one_of(function, {"from_pretrained", "reset_parameters", "set_module_tensor_to_device", "create_weights",
                                "alloc_all_gather_outputs", "_alloc_padded_unsharded_flat_param"}) ||
           starts_with_any(function, {"init_weight", "_init_weight", "load_weights", "_load_state_dict_into"});
}

bool updates_weights(std::string_view path, std::string_view function) {
    const std::string file = to_lower(path.substr(path.rfind('/') + 1));
    const bool is_its_file = file == "optim.py" || has_any(path, {"/optim/", "/optimizers/"}) ||
                             has_any(file, {"optimizer", "adam", "sgd", "adagrad", "adafactor", "rmsprop", "muon"});
    return has_any(path, {"/torch/optim/"}) || has_any(function, {"optimizer_step", "optimizer_state"}) ||
           (is_its_file &&
            (function == "step" || starts_with_any(function, {"update", "_update", "__init__", "_init_"})));
}

} // namespace

Work work_of_python_frame(std::string_view path, std::string_view function) {
    if (has_any(path, {"/nn/parallel/distributed.py"}) && is_one_of(function, {"_ddp_init_helper", "_pre_forward"})) {
        return Work::Bucketing;
    }
    if (has_any(path, {"/utils/checkpoint.py"}) && is_one_of(function, {"recompute_fn", "unpack_hook"})) {
        return Work::Recompute;
    }
    if (function == "_make_grads") {
        return Work::Seed;
    }
    if (is_one_of(function, {"backward", "_engine_run_backward", "pre_backward", "post_backward"}) ||
        function.ends_with("_backward_hook")) {
        return Work::Backward;
    }
    // An optimizer may be given a closure that runs the model.
    if (is_one_of(function, {"forward", "_call_impl", "training_step", "closure"})) {
        return Work::Forward;
    }
    if (loads_weights(path, function)) {
        return Work::Loading;
    }
    if (updates_weights(path, function)) {
        // SGD makes its momentum in the midst of its arithmetic.
        return starts_with_any(function, {"_multi_tensor_", "_single_tensor_", "_fused_"}) &&
                       !function.ends_with("_sgd")
                   ? Work::OptimizerScratch
                   : Work::Optimizer;
    }
    if (has_any(path, {"/torch/nn/functional.py"})) {
        return Work::Functional;
    }
    if (has_any(function, {"cache"})) {
        return Work::Caching;
    }
    return function == "__init__" ? Work::Construction : Work::Unknown;
}

} // namespace allocsim
