// A reason's code with what it means here, since the same few codes serve many causes.
#pragma once

#include "stake/electorate.hpp"

namespace sunbook::stake {

std::string refusal_text(const Filing& filing, Reason reason);
std::string refusal_text(const Decree& decree, Reason reason);

}  // namespace sunbook::stake
