#include "traces/recorders/cuda/cupti_library.hpp"

#include "traces/recorders/loaded_libraries.hpp"
#include "traces/recorders/log_writer.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace allocsim::raw_log {
namespace {

constexpr const char* kCuptiVariable = "ALLOCSIM_CUPTI";
constexpr int kOldestCupti = 12;
/// The loader cannot list its libraries, so each version is asked for.
constexpr int kNewestCupti = 99;
/// From a toolkit's root, from its folder of libraries, or from pip's `nvidia` folder.
constexpr std::array kCuptiFolders{".",   "lib64",    "extras/CUPTI/lib64", "../extras/CUPTI/lib64",
                                   "lib", "cu13/lib", "cuda_cupti/lib"};

/// Each `try_` method returns whether the search is over.
class CuptiSearch {
public:
    explicit CuptiSearch(CUpti_CallbackFunc callback) : callback_(callback) {}

    Cupti run() {
        const char* chosen = std::getenv(kCuptiVariable);
        if (chosen != nullptr && *chosen != '\0') {
            std::snprintf(problem_.data(), problem_.size(), "%s names %.300s, which does not load as CUPTI",
                          kCuptiVariable, chosen);
            try_file(chosen);
        } else {
            std::snprintf(problem_.data(), problem_.size(),
                          "recording CUDA needs libcupti, which was not found; install CUPTI or set %s to its path",
                          kCuptiVariable);
            try_everywhere();
        }
        if (cupti_.enable_callback == nullptr) {
            report_problem(problem_);
        }
        return cupti_;
    }

private:
    /// The program's own copy comes first: a second one in the process could break it.
    bool try_everywhere() {
        return try_file(loaded_library("/libcupti").data()) || try_beside("/libcudart") || try_beside("/nvidia/cu") ||
               try_names("") || try_root(std::getenv("CUDA_HOME")) || try_root(std::getenv("CUDA_PATH")) ||
               try_root(std::getenv("CONDA_PREFIX")) || try_root("/usr/local/cuda") || try_root("/opt/cuda");
    }

    bool try_beside(const char* part) {
        LibraryPath path = loaded_library(part);
        char* name = std::strrchr(path.data(), '/');
        if (name == nullptr) {
            return false;
        }
        *name = '\0';
        if (try_root(path.data())) {
            return true;
        }
        std::snprintf(name, path.size() - std::strlen(path.data()), "/../..");
        return try_root(path.data());
    }

    bool try_root(const char* root) {
        bool is_over = false;
        for (const char* folder : kCuptiFolders) {
            LibraryPath prefix{};
            if (!is_over && root != nullptr && *root != '\0') {
                std::snprintf(prefix.data(), prefix.size(), "%.4000s/%s/", root, folder);
                is_over = try_names(prefix.data());
            }
        }
        return is_over;
    }

    bool try_names(const char* prefix) {
        LibraryPath path{};
        for (int version = kNewestCupti; version >= kOldestCupti; --version) {
            std::snprintf(path.data(), path.size(), "%.4050slibcupti.so.%d", prefix, version);
            if (try_file(path.data())) {
                return true;
            }
        }
        std::snprintf(path.data(), path.size(), "%.4050slibcupti.so", prefix);
        return try_file(path.data());
    }

    bool try_file(const char* path) {
        // It is never closed: CUPTI starts threads, and hooks itself into the driver.
        void* library = *path != '\0' ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : nullptr;
        decltype(&cuptiSubscribe) subscribe = nullptr;
        Cupti cupti;
        if (library == nullptr || !bind(library, "cuptiSubscribe", subscribe) ||
            !bind(library, "cuptiEnableCallback", cupti.enable_callback) ||
            !bind(library, "cuptiGetDeviceId", cupti.device_of)) {
            return false;
        }
        const CUptiResult result = subscribe(&cupti.subscriber, callback_, nullptr);
        if (result == CUPTI_SUCCESS) {
            cupti_ = cupti;
            return true;
        }
        if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED || result == CUPTI_ERROR_MAX_LIMIT_REACHED) {
            std::snprintf(problem_.data(), problem_.size(),
                          "CUPTI serves one tool at a time, and another has it; run without that profiler");
            return true;
        }
        std::snprintf(problem_.data(), problem_.size(),
                      "%.300s failed with CUPTI error %d; set %s to a libcupti that suits the driver", path,
                      static_cast<int>(result), kCuptiVariable);
        return false;
    }

    template <class Function>
    static bool bind(void* library, const char* name, Function& function) {
        function = reinterpret_cast<Function>(dlsym(library, name));
        return function != nullptr;
    }

    CUpti_CallbackFunc callback_;
    Cupti cupti_;
    Text problem_{};
};

} // namespace

Cupti subscribe_to_cupti(CUpti_CallbackFunc callback) { return CuptiSearch(callback).run(); }

} // namespace allocsim::raw_log
