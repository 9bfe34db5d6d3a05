// How GoogleTest shows the engines' results.
#pragma once

#include <ostream>
#include <string>

#include "protocol/state.hpp"

namespace sunbook {

void PrintTo(Reason reason, std::ostream* out);
void PrintTo(const Outcome& outcome, std::ostream* out);
void PrintTo(const Event& event, std::ostream* out);

namespace test {

std::string describe(const Message& message);
std::string describe(const Row& row);

}  // namespace test
}  // namespace sunbook
