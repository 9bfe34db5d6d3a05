#pragma once

#include "core/types.hpp"

namespace sunbook {

// `value` times `times`, over `over`, rounded down. The largest number if that is larger.
u128 scale(u128 value, u128 times, u128 over);

}  // namespace sunbook
