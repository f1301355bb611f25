#include "traces/formats/cut_off.hpp"

#include <nlohmann/json.hpp>

namespace allocsim {

// Of the two JSON libraries, only this one says where a text went wrong.
bool is_cut_off_object(std::string_view text) {
    // After a crash, the part of a file that was never written may read as zeros.
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    try {
        return nlohmann::json::parse(text).is_discarded();
    } catch (const nlohmann::json::parse_error& error) {
        return text.starts_with('{') && error.byte > text.size();
    } catch (const nlohmann::json::exception&) {
        return false;
    }
}

} // namespace allocsim
