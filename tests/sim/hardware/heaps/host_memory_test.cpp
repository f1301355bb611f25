#include "sim/hardware/drivers/host_memory.hpp"

#include "sim/hardware/drivers/drivers.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

#include <algorithm>

namespace allocsim::test {

TEST_CASE("the host has no more memory than its tightest control group has left") {
    const Scratch root;
    const auto put = [&](const std::string& name, const std::string& content) {
        std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
        static_cast<void>(root.write(name, content));
    };
    const auto free = [&] { return raw(HostMemory(root.path("")).read().free); };
    CHECK_THROWS_WITH(free(), has("does not say how much memory"));
    put("proc/meminfo", "MemTotal:  100 kB\nMemFree:  1 kB\nMemAvailable:  80 kB\n");
    CHECK(free() == raw(80_KiB));

    put("proc/self/cgroup", "0::/jobs/7\n");
    put("sys/fs/cgroup/jobs/7/memory.max", "max\n");
    put("sys/fs/cgroup/jobs/memory.max", "50000\n");
    put("sys/fs/cgroup/jobs/memory.current", "30000\n");
    put("sys/fs/cgroup/jobs/memory.stat", "anon 20000\ninactive_file 9000\n");
    CHECK(free() == 29'000);

    put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/unseen\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    CHECK(free() == 6000);
}

TEST_CASE("the host serves more scattered segments than a process may have mappings") {
    const std::unique_ptr<Driver> driver = open_host();
    std::vector<Address> segments(140'000);
    std::ranges::generate(segments, [&] { return driver->allocate(64_B).value(); });
    for (const std::size_t first : {0U, 1U}) {
        for (std::size_t index = first; index < segments.size(); index += 2) {
            driver->free(segments[index], 64_B);
        }
        CHECK(std::ranges::count(read_bytes("/proc/self/maps"), '\n') < 10'000);
    }
}

} // namespace allocsim::test
