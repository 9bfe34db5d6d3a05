// What signatures show: that a quorum has voted, or that a voter has lied.
#pragma once

#include "consensus/roster.hpp"
#include "consensus/sumeragi/messages.hpp"

namespace sunbook::sumeragi {

bool is_signed(const Venue& venue, NodeId voter, const SignedVote& vote);
bool certifies(const Venue& venue, const Roster& roster, const Certificate& certificate);

// Whether one voter must not sign both.
inline bool conflict(const Vote& a, const Vote& b) {
  return a.epoch == b.epoch && a.instance == b.instance && a.round == b.round && a.step == b.step && a != b;
}

struct TwoVotes {
  SignedVote first;
  SignedVote second;
};
struct TwoProposals {
  SignedHead first;
  SignedHead second;
};
// The voter has a part in each.
struct TwoCertificates {
  Certificate first;
  Certificate second;
};
// An announcement or a head by itself proves something if its certificate is not its signers'.
using Proof = std::variant<TwoVotes, TwoProposals, TwoCertificates, Announcement, SignedHead>;

// It needs no roster, so it holds in any later epoch too.
std::optional<Misdeed> misdeed_in(const Venue& venue, NodeId voter, const Proof& proof);

}  // namespace sunbook::sumeragi
