// Between a chain's own state and a group's engine. Every replica derives these, so no sequencer can forge
// one.
#pragma once

#include "protocol/entry.hpp"
#include "protocol/state.hpp"

namespace sunbook::chain {

// A Release rolls a date that is so long over, which no leap seconds could explain.
inline constexpr Duration date_grace = seconds(60);

struct Install {
  SessionId session;
  AccountId account;
  OpenSession terms;
  PublicKey signing_key{};
  Address bound;
  u64 bond{};
};
// Closes a session. Its bond goes back once all its packets are final.
struct Finish {
  SessionId session;
};
struct Bind {
  SessionId session;
  Address bound;
};
// An asset's `units` are worth `bond_units` of the bond asset.
struct Worth {
  Amount units;
  u64 bond_units{};
};
// Closes a session, and reverses the fills of the orders that it entered from that stamp on.
struct Bust {
  SessionId session;
  Time from;
  u64 compensation_ppm{};
  std::vector<Worth> worths;  // by asset
};
// Debits the message fees that are final, empties the fee pool into the chain's, and sets the fees from now
// on.
struct Collect {
  u64 message_fee{};
  u64 improve_fee{};
};
// All packets up to that stamp are final, and those that were excluded are busted.
struct Release {
  Time through;
};
struct ForcedPacket {
  Bytes packet;
};

// An action is done as an admin's would be.
using Directive =
    std::variant<AdmitAccount, sunbook::Action, Install, Finish, Bind, Bust, Collect, Release, ForcedPacket>;

// What one commit has for one group.
struct Dispatch {
  Height height;
  BlockHeight after;  // the group's last block before the commit
  Time time;          // of its last block in it or before it
  std::vector<Directive> directives;
};

// `debited` answers each Debit, with nothing if the funds were short. `bond` frees the session's slot.
SUNBOOK_ENUM(RemittanceKind, debited, fees, seized, bond)

// Money that leaves a group for the chain.
struct Remittance {
  RemittanceKind kind{};
  SessionId session;
  AssetId asset;
  Amount amount;

  bool operator==(const Remittance&) const = default;
};

// What an engine has done since it was last asked. Not part of its state.
struct Output {
  std::vector<Remittance> remittances;
  std::vector<HoldRow> trades;
};

}  // namespace sunbook::chain
