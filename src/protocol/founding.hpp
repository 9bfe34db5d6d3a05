// What a chain's genesis has beyond a venue's.
#pragma once

#include <ranges>
#include "core/time.hpp"
#include "crypto/ethereum.hpp"
#include "crypto/keys.hpp"
#include "protocol/book_spec.hpp"

namespace sunbook::chain {

inline constexpr u8 seats = 5;
inline constexpr size_t seat_quorum = 4;
inline constexpr AssetId bond_asset{1};  // fees for items and messages are in it too

// Every chain begins with these.
inline constexpr AccountId insurance_fund{1};
inline constexpr AccountId fee_pool{2};       // of this epoch
inline constexpr AccountId last_fee_pool{3};  // of the one before, which waits for late evidence

inline auto all_seats() {
  return std::views::iota(u8{}, seats) | std::views::transform([](u8 number) { return Seat{number}; });
}

struct SeatSet {
  u8 bits{};

  [[nodiscard]] bool has(Seat seat) const { return (bits >> seat.value & 1) != 0; }
  void add(Seat seat) { bits |= static_cast<u8>(1U << seat.value); }
  void remove(Seat seat) { bits &= static_cast<u8>(~(1U << seat.value)); }
  [[nodiscard]] size_t size() const { return static_cast<size_t>(std::popcount(bits)); }
};

// How many others are asked to sequence before `seat`: at the start of an epoch, or after a failover.
constexpr u32 turns_before(Seat seat, Epoch epoch, std::optional<Seat> failed = {}) {
  const u32 first = failed ? failed->value + 1U : epoch.value;
  return (seat.value + seats - first % seats) % seats;
}

// What governance can change. Amounts are in the bond asset's units, and the defaults suppose six decimals.
struct Parameters {
  u64 operator_bond = 20'000'000'000'000;
  u64 sequencer_bond = 10'000'000'000'000;
  u64 session_bond = 1'000'000'000;
  u64 bond_per_rate = 10'000;  // for each message a second that a session may send
  u64 item_rate = 10;          // a second, of one signer
  u64 forced_rate = 100;
  u64 item_fee = 10'000;
  u64 forced_fee = 10'000;
  u64 session_fee = 1'000'000;
  u64 message_fee = 100'000;  // these two are in millionths of a unit
  u64 improve_fee = 10'000'000;
  u64 insurance_target = 50'000'000'000'000;
  u64 timelock_epochs = 9;
  u64 evidence_epochs = 42;
  u64 unbond_epochs = 63;
  u64 sample = 64;                // one packet in so many is timed
  u64 post_seconds = 60;          // between posts, while there are new withdrawals
  u64 checkpoint_seconds = 3600;  // and otherwise
  u64 post_pace = 50'000;         // leaves a second, at which a post's trees are due after its cut
  u64 compensation_ppm = 1000;
  u64 insurance_share_ppm = 100'000;
  u64 sequencer_share_ppm = 250'000;
  u64 reporter_share_ppm = 50'000;
  u64 equivocation_slash_ppm = 500'000;  // of the operator's bond; the sequencer's bond goes whole
  u64 fence_slash_ppm = million;
  u64 censorship_slash_ppm = 100'000;
  u64 double_vote_slash_ppm = 500'000;
  u64 exclusion_slash_ppm = 500'000;
  u64 double_commit_slash_ppm = 250'000;
  u64 cross_home_slash_ppm = 10'000;
  u64 bad_post_slash_ppm = million;
};
inline constexpr size_t parameter_count = sizeof(Parameters) / sizeof(u64);
using ParameterValues = std::array<u64, parameter_count>;

std::span<const std::string_view, parameter_count> parameter_names();
// As a state commit has them.
Hash digest_of(const Parameters& parameters);
// What is wrong with them, beginning with the name at fault.
std::optional<std::string> find_fault(const Parameters& parameters);

struct OperatorEntry {
  FixedText<64> name;
  PublicKey identity{};  // kept offline; it owns the operator's account, and signs for governance
  EvmAddress bridge_key{};
  EvmAddress guardian_key{};
};

struct AssetTerms {
  Symbol symbol;
  u8 decimals{};
  EvmAddress token{};
  u64 worth{};  // of one whole token in the bond asset's units, by which a busted fill is valued
};

struct BookTerms {
  GroupId group;
  BookSpec spec;  // its fees go to the pool, whatever account it names
};

struct Founding {
  std::array<OperatorEntry, seats> operators;
  Parameters parameters;
  // No sequencer may trade further ahead of the items that it has applied.
  Duration gate = millis(500);
  u64 gate_blocks = 8192;
  u64 l1_chain_id = 1;
  EvmAddress bridge{};
  EvmAddress treasury{};           // gets what has no other exit, such as the insurance fund, in an escape
  std::vector<AssetTerms> assets;  // the first is the bond asset
  std::vector<BookTerms> books;
};

}  // namespace sunbook::chain
