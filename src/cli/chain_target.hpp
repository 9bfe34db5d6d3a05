// The options that name a chain, its Ethereum, and whose keys are used there.
#pragma once

#include "cli/commands.hpp"
#include "ethereum/contract.hpp"
#include "ethereum/sender.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

struct ChainTarget {
  std::string directory{default_devnet};
  std::vector<std::string> urls;
  std::string genesis_id;
  u64 timeout = 30;
  bool json = false;
  u64 group = max_groups;  // that is, none is given
  std::vector<std::string> ethereum;
  std::string light_client_file;
  std::string archive;
  // Whose account, and how its items travel.
  std::string account;
  std::string key_file;
  std::string passphrase_file;
  bool evm = false;
  std::string quic;
  u64 max_fee = ItemIntent{}.max_fee;
  std::string payer_file;
  u64 most_gwei = ethereum::usual_most_gwei;

  [[nodiscard]] bool is_devnet() const { return urls.empty() && archive.empty() && !directory.empty(); }
};

// These throw InputError if the options do not give what is asked for.
class OwnKeys {
 public:
  explicit OwnKeys(const ChainTarget& target) : target_(target) {}

  [[nodiscard]] bool has_key() const {
    return !target_.key_file.empty() || (target_.is_devnet() && !target_.account.empty());
  }
  const SigningKey& key();
  PublicKey owner();
  // The secp256k1 key that sends transactions on Ethereum.
  const Secret& payer();
  EvmAddress payer_address() { return evm_address(payer()).value(); }

 private:
  const ChainTarget& target_;
  std::optional<SigningKey> key_;
  std::optional<Secret> payer_;
};

class EthereumDesk {
 public:
  EthereumDesk(const ChainTarget& target, const chain::Founding& founding, OwnKeys& keys);

  // By the payer. Returns its receipt.
  Json transact(const ethereum::Call& call) {
    return sender().transact(call, seconds(std::max<u64>(target_.timeout, 600)));
  }
  ethereum::Sender& sender();

  ethereum::Rpc rpc;
  ethereum::Contract contract;

 private:
  const ChainTarget& target_;
  OwnKeys& keys_;
  std::optional<ethereum::Sender> sender_;
};

void add_ethereum_option(Arguments command, ChainTarget& target);
void add_payer_options(Arguments command, ChainTarget& target);
void add_owner_options(Arguments command, ChainTarget& target);
// Turns a contract's refusal into a user's words.
void explaining(const std::function<void()>& run);

}  // namespace sunbook
