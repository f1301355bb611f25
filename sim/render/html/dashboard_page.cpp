#include "sim/render/dashboard.hpp"

#include "sim/render/html/assets.hpp"
#include "sim/render/html/document.hpp"
#include "sim/render/json/dashboard_json.hpp"

namespace allocsim {

std::string dashboard_page(const Dashboard& dashboard) {
    Json data = history_json(dashboard);
    shorten_paths(data);
    data["trends"] = packed(data["trends"]);
    data["measures"] = measures_json();
    return fill_page(dashboard_page_template(), "Memory by commit", data);
}

} // namespace allocsim
