#include "gateway/assets.hpp"

#include "core/bytes.hpp"

// The build writes each file's bytes as a list of numbers.
namespace sunbook {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
constexpr unsigned char page[] = {
#include "index.html.inc"
};
constexpr unsigned char script[] = {
#include "console.js.inc"
};
constexpr unsigned char style[] = {
#include "console.css.inc"
};
constexpr unsigned char dictionary[] = {
#include "fix44.xml.inc"
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

std::string_view console_page() { return text_of(page); }
std::string_view console_script() { return text_of(script); }
std::string_view console_style() { return text_of(style); }
std::string_view fix_dictionary() { return text_of(dictionary); }

}  // namespace sunbook
