#include "sim/studies/shared/profile_files.hpp"

#include <filesystem>
#include <set>

namespace allocsim {
namespace {

bool has_format(const JobFile& file, std::string_view name) {
    const Format* format = format_of_file(file.source.path);
    return format != nullptr && format->name == name;
}

/// The profiler's other files repeat the profile, some of them in a form that looks like another trace.
bool is_profilers_extra(const std::string& path, const std::set<std::string>& hosts) {
    const std::filesystem::path file(path);
    const std::string name = file.filename().string();
    const auto host = hosts.upper_bound(path);
    const bool is_of_a_host = (host != hosts.begin() && path.starts_with(*std::prev(host))) &&
                              (name.ends_with(".pb") || name.find("trace.json") != std::string::npos ||
                               name.find("memory_profile.json") != std::string::npos);
    return is_of_a_host || file.parent_path().parent_path().generic_string().ends_with("plugins/profile") ||
           name.starts_with("events.out.tfevents.");
}

/// Only reading the profile shows whether a log is of its process.
void give_logs(TraceSource& profile, std::vector<std::string>& logs) {
    try {
        for (const LoadedTrace& loaded :
             load_recording({&profile.path, 1}, {.every_device = true, .logs = logs}).traces) {
            if (std::erase(logs, loaded.failure_log) > 0) {
                profile.options.logs.push_back(loaded.failure_log);
            }
        }
    } catch (const InputError&) {
        // It is reported when the profile is read for good.
        return;
    }
}

} // namespace

std::vector<std::string> gather_profiles(std::vector<JobFile>& files) {
    constexpr std::size_t kFewFiles = 8;
    std::set<std::string> profiles;
    std::set<std::string> hosts;
    for (const JobFile& file : files) {
        const std::string path = without_compression_suffix(file.source.path);
        if (path.ends_with(kProfileEnding)) {
            hosts.insert(file.source.path.substr(0, path.size() - kProfileEnding.size() + 1));
        }
        if (path.ends_with(kProfileEnding) ||
            (files.size() > 1 && files.size() <= kFewFiles && has_format(file, "xplane"))) {
            profiles.insert(file.source.path);
        }
    }
    std::vector<std::string> logs;
    std::erase_if(files, [&](JobFile& file) {
        if (profiles.empty() || profiles.contains(file.source.path)) {
            return false;
        }
        if (has_format(file, "bfc-dump")) {
            logs.push_back(file.source.path);
            return false;
        }
        return !file.is_named && is_profilers_extra(file.source.path, hosts);
    });
    const std::set<std::string> all_logs(logs.begin(), logs.end());
    for (JobFile& file : files) {
        if (!logs.empty() && profiles.contains(file.source.path)) {
            give_logs(file.source, logs);
        }
    }
    std::vector<std::string> warnings;
    std::erase_if(files, [&](const JobFile& file) {
        const std::string& path = file.source.path;
        if (std::ranges::count(logs, path) == 0) {
            return all_logs.contains(path);
        }
        try {
            load_trace(path);
            warnings.push_back(input_name(path) + " shows a heap at no moment of a profile, so it is read on its own");
            return false;
        } catch (const InputError& error) {
            // The profile is still worth reading, and the error may say how to get the failure.
            warnings.push_back(std::string("passed over ") + error.what());
            return true;
        }
    });
    return warnings;
}

} // namespace allocsim
