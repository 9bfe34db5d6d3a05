#pragma once

#include "core/time.hpp"

namespace sunbook {

// TAI, from the system's UTC when the process started. It follows the system's slewing, but never steps.
Time clock_now();

void sleep_for(Duration span);

}  // namespace sunbook
