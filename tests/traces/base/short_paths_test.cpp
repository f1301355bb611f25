#include "tests/support/catch.hpp"
#include "traces/base/short_paths.hpp"

namespace allocsim::test {

TEST_CASE("a path is cut to what identifies its file") {
    const std::vector<std::pair<std::string_view, std::string_view>> cases{
        {"/home/ann/proj/train.py", "train.py"},
        {"/home/ann/proj/train.py:12 (main)", "train.py:12 (main)"},
        {R"(File "/scratch/ann/a/utils.py", line 3)", R"(File "a/utils.py", line 3)"},
        {"/scratch/ann/utils.py and /scratch/ann/b/c/utils.py", "utils.py and c/utils.py"},
        {R"(C:\Users\Ann Lee\My Work (2)\net.py:7)", "net.py:7"},
        {"/Users/Ann\nLee/env/lib/python3.12/site-packages/torch/nn/linear.py", "site-packages/torch/nn/linear.py"},
        {"/home/ann/env/lib/python3.12/runpy.py", "lib/python3.12/runpy.py"},
        {"/home/ann/pytorch/torch/optim/adam.py", "torch/optim/adam.py"},
        {"/tmp/torchinductor_ann/xy/cxy.py", "torchinductor_/xy/cxy.py"},
        {"<eval_with_key>.0 from /data/ann/fx.py:5 in wrapped", "<eval_with_key>.0 from fx.py:5 in wrapped"},
        {"/opt/ann/solver (main)", "solver (main)"},
        {"plugin:path=../../ann/libmine.so,x=1", "plugin:path=libmine.so,x=1"},
        {"loading /home/ann/data", "loading ~/data"},
        {"models/gpt.py:3", "models/gpt.py:3"},
        {"/encoder/layer1/Conv", "/encoder/layer1/Conv"},
        {"1 / 2, https://example.org/a/b.html /", "1 / 2, https://example.org/a/b.html /"}};
    std::vector<std::string_view> texts(cases.size());
    std::ranges::transform(cases, texts.begin(), [](const auto& pair) { return pair.first; });
    const ShortPaths paths(texts);
    for (const auto& [text, shortened] : cases) {
        CHECK(paths.in(text) == shortened);
    }
}

} // namespace allocsim::test
