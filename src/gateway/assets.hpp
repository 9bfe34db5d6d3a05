// Files that are built into the program.
#pragma once

#include <string_view>

namespace sunbook {

std::string_view console_page();
std::string_view console_script();
std::string_view console_style();
std::string_view fix_dictionary();

}  // namespace sunbook
