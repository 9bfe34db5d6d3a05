// Engines, stakes and Sumeragi's parameters, as they are typed. Each call throws InputError.
#pragma once

#include "cli/arguments.hpp"
#include "protocol/venue.hpp"

namespace sunbook {

inline std::vector<std::string> protocol_names() { return {"simplex", "sumeragi", "npos"}; }

struct ProtocolOptions {
  std::string name;
  bool npos = false;

  void declare(Arguments command, const std::string& about);
  // Nothing if none is given.
  [[nodiscard]] std::optional<Protocol> chosen() const;
};

Tune tune_argument(std::string_view key, const std::string& value);
u64 stake_argument(const std::string& text);
Pardon pardon_argument(const std::string& text);
// `voter` may be empty.
StakeGrant grant_argument(const Venue& venue, const PublicKey& staker, const std::string& amount,
                          const std::string& voter);

}  // namespace sunbook
