#include "protocol/message.hpp"

#include <boost/algorithm/string/case_conv.hpp>

namespace sunbook {

std::string reason_text(Reason reason) {
  return boost::to_upper_copy(std::string(name_of(reason)), std::locale::classic());
}

}  // namespace sunbook
