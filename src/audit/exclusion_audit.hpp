// Checks a chain's exclusion lists against the keys that were disclosed afterwards.
#pragma once

#include <set>

#include "chain/state.hpp"
#include "crypto/hash_chain.hpp"

namespace sunbook::chain {

// `missed`: a bad packet was let through. `slandered`: a good one was listed. `stray`: the list names none.
SUNBOOK_ENUM(Misjudgement, missed, slandered, stray)

class ExclusionAudit {
 public:
  struct Finding {
    Misjudgement kind{};
    Height height;
    SessionKey session;
    Time stamp;
  };

  // Each packet is checked, undisclosed or unjudged.
  struct Tally {
    u64 checked{};
    u64 undisclosed{};
    // The voters did not have to know its session, or the log does not say whose window collected it.
    u64 unjudged{};
    u64 excluded{};
    u64 wrong{};
    u64 keys_withheld{};  // that the log reveals, and that packets were left unchecked for
  };

  static constexpr size_t most_findings = 100;

  explicit ExclusionAudit(const Genesis& genesis) : genesis_(genesis), length_(chain_length(genesis)) {}

  // From anyone, before the commits that they bear on. What the state does not bear out is ignored.
  void add(const KeySecret& secret) { secrets_[secret.id].insert(secret.secret); }
  void add(const Disclosure& link);

  // In the log's order, each with the state after it.
  void check(const Commit& commit, const State& state);

  [[nodiscard]] const Tally& tally() const { return tally_; }
  // The first few.
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  using ChainName = std::pair<KeyId, SessionKey>;

  // Pebbled, so that a packet costs a hash or two and not a walk from the disclosed link.
  struct Opened {
    HashChain chain;
    u32 reach{};
  };

  [[nodiscard]] std::optional<Opened> open(const ChainName& name, const State& state) const;
  std::optional<bool> is_good(const Request& request, u32 interval, const ChainName& name,
                              const State& state);
  void check_packet(const ConsensusBlock& decided, const BlockHeader& header, Time stamp,
                    const Request& request, const State& state);
  void note(const Finding& finding);

  const Genesis& genesis_;
  u32 length_;
  std::map<KeyId, std::set<Secret>> secrets_;
  std::map<ChainName, std::set<std::pair<u32, Hash>>> links_;
  std::map<ChainName, std::optional<Opened>> opened_;
  std::set<KeyId> lacked_;
  Tally tally_;
  std::vector<Finding> findings_;
};

}  // namespace sunbook::chain
