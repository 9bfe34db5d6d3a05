// What must hold after every entry, worked out from the rows alone and with no code of either engine.
#pragma once

#include <map>
#include <string>

#include "protocol/state.hpp"

namespace sunbook::test {

std::optional<std::string> find_broken_invariant(const std::vector<Row>& rows,
                                                 const std::map<AssetId, Amount>& credits_less_debits);

}  // namespace sunbook::test
