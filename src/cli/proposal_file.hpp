// A proposal on its way from one operator to the next.
#pragma once

#include <nlohmann/json.hpp>

#include "protocol/governance.hpp"

namespace sunbook {

// It has all that signing needs, so that an identity key can stay off the network.
struct ProposalFile {
  Genesis genesis;
  std::array<PublicKey, chain::seats> identities{};  // by seat, when it was proposed
  chain::Govern govern;

  // Throws InputError unless its words are those of the bytes that get signed, and every approval is true.
  static ProposalFile read(const std::string& path);
  [[nodiscard]] std::string text() const;

  // Flat, and derived from the signed bytes alone.
  [[nodiscard]] nlohmann::ordered_json describe() const;
  [[nodiscard]] std::vector<u32> signers() const;
  // Throws InputError if the key holds no seat.
  Seat approve(const SigningKey& key);
};

}  // namespace sunbook
