#include "sim/render/text/alloc_conf.hpp"

#include "sim/render/escape.hpp"
#include "strategies/models/caching/advice.hpp"

namespace allocsim {

std::string alloc_conf_line(const StrategyChoice& strategy) {
    const std::string conf = caching::alloc_conf(strategy);
    return "PYTORCH_CUDA_ALLOC_CONF=" + (conf.empty() ? "" : shell_word(conf));
}

} // namespace allocsim
