#pragma once

#include "chain/state.hpp"
#include "crypto/hash_chain.hpp"

namespace sunbook::chain {

struct SeededChain {
  AnchorKey of;
  Seat sequencer;
  HashChain chain;
};

// What a voter's replay tells the thread that votes, so that no vote need wait for more than news of a
// signer.
struct Briefing {
  Height height;
  Epoch epoch;
  bool sealed{};
  bool whole{};  // it replaces all that was told before
  Parameters parameters;
  Rota rota;
  std::vector<Transaction> amendments;
  // The rest is only what is new.
  std::vector<std::pair<Signer, std::optional<Credential>>> credentials;
  std::vector<std::pair<SessionKey, PublicKey>> sessions;
  std::vector<KeySecret> secrets;
  std::vector<SeededChain> chains;
};

// When a data node had a packet.
struct DataStamp {
  SessionKey of;
  PacketSeq number;
  Time time;
};

// What that thread has seen, for the replay to act on.
struct Findings {
  std::vector<Evidence> evidence;  // a wrong exclusion's lacks its disclosure's index and link
  std::vector<DataStamp> stamps;
};

}  // namespace sunbook::chain
