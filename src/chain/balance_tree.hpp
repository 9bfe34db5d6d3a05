// What an outsider can be shown of the state, one leaf at a time.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include "chain/ledger.hpp"
#include "commitment/sparse_tree.hpp"
#include "engine/state.hpp"

namespace sunbook::chain {

SUNBOOK_ENUM(LeafKind, account, balance, allocation, session, bond, asset, receipt, bridge)

// Fields that a kind does not use are zero. `id` is of the account, the session, the operator or the asset.
// The leaves of an asset, a receipt and the bridge are an AssetTerms, an ItemReceipt and the BridgeState.
struct LeafKey {
  LeafKind kind{};
  u32 id{};
  GroupId group;
  AssetId asset;
  Hash item{};
};

struct AccountLeaf {
  PublicKey owner{};
  u64 nonce{};
  EvmAddress exit{};
};
// All of an account's units of one asset. It exists while any is not zero.
struct BalanceLeaf {
  Amount free;
  Amount allocated;  // in all groups, reserves included
  Amount held;       // the proceeds of fills that are not settled
  Amount transit;
  Amount leaving;
  Amount pledged;  // as its sessions' bonds
};
struct AllocationLeaf {
  Amount available;
  Amount reserved;
};
// Until it has ended.
struct SessionLeaf {
  AccountId account;
  Standing standing{};
  u64 bond{};
  PublicKey key{};
};
struct BondLeaf {
  Operator of;
  Amount bond;
  Amount sequencer_bond;
};

struct LeafProof {
  LeafKey key;
  std::optional<Bytes> leaf;  // nothing proves that there is none
  TreeProof proof;
};
bool proves(const LeafProof& proof, const Hash& root);

class BalanceTree {
 public:
  // `engines` are by group. `changes` must have the accounts that have changed in any of them, too.
  Hash update(const State& state, std::span<const EngineState* const> engines, const Changes& changes);
  // As of the last update.
  LeafProof prove(const LeafKey& key);

 private:
  template <class Leaf>
  void set(const LeafKey& key, const Leaf& leaf, bool exists);

  SparseTree tree_;
  boost::unordered_flat_map<u128, Bytes> leaves_;
  std::map<Hash, Bytes> receipts_;
};

}  // namespace sunbook::chain
