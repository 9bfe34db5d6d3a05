#include "cli/chain_target.hpp"

#include <cstdlib>
#include "devnet/anvil.hpp"
#include "node/settings.hpp"
#include "node/venue_files.hpp"

namespace sunbook {

namespace {

std::vector<ethereum::Provider> providers_of(const ChainTarget& target) {
  std::vector<std::string> texts = target.ethereum;
  if (texts.empty() && target.is_devnet()) texts.push_back(DevnetLayout(target.directory).ethereum().text());
  if (const char* usual = std::getenv("SUNBOOK_ETHEREUM"); texts.empty() && usual != nullptr)
    texts.emplace_back(usual);
  if (texts.empty())
    throw InputError(
        "--ethereum is needed, or SUNBOOK_ETHEREUM: the JSON-RPC address of an Ethereum node that you trust");
  std::vector<ethereum::Provider> providers;
  for (const std::string& text : texts) {
    const auto provider = ethereum::Provider::parse(text);
    if (!provider) throw InputError("--ethereum must be like http://127.0.0.1:8545 or https://host/key");
    providers.push_back(*provider);
  }
  return providers;
}

// Any secret serves as either kind, and would then own another account. Its public file says which it is.
Secret read_key_of_kind(const std::string& file, const std::string& passphrase_file, bool is_evm) {
  if (std::filesystem::exists(file + ".pub") && Settings(file + ".pub").has("address") != is_evm)
    throw InputError(
        file + (is_evm ? ": this is an Ed25519 key, and a secp256k1 key is needed; see: sunbook keygen --evm"
                       : ": this is a secp256k1 key, so give --evm"));
  return read_secret(file, passphrase_file);
}

}  // namespace

const SigningKey& OwnKeys::key() {
  if (key_) return *key_;
  if (!target_.key_file.empty())
    return key_.emplace(
        ed25519().key_from(read_key_of_kind(target_.key_file, target_.passphrase_file, target_.evm)));
  if (!has_key() || target_.evm)
    throw InputError("--key is needed: the owner's key file. A devnet holds the key of an --account");
  return key_.emplace(DevnetLayout(target_.directory).owner_key(target_.account));
}

PublicKey OwnKeys::owner() {
  if (!target_.evm) return key().public_key;
  const auto address = evm_address(key().seed);
  if (!address) throw InputError(target_.key_file + ": this is not a secp256k1 key");
  return chain::owner_of(*address);
}

const Secret& OwnKeys::payer() {
  if (payer_) return *payer_;
  if (target_.payer_file.empty() && !target_.evm && !(target_.is_devnet() && has_key()))
    throw InputError("--payer is needed: the secp256k1 key file that sends the transaction on Ethereum");
  if (!target_.payer_file.empty()) {
    payer_ = read_key_of_kind(target_.payer_file, target_.passphrase_file, true);
  } else {
    payer_ = target_.evm ? key().seed : DevnetLayout(target_.directory).payer_key(owner());
  }
  if (!evm_address(*payer_)) throw InputError("the payer's is not a secp256k1 key");
  return *payer_;
}

EthereumDesk::EthereumDesk(const ChainTarget& target, const chain::Founding& founding, OwnKeys& keys)
    : rpc(providers_of(target), founding.l1_chain_id, seconds(target.timeout)),
      contract(rpc, founding.bridge),
      target_(target),
      keys_(keys) {}

ethereum::Sender& EthereumDesk::sender() {
  if (sender_) return *sender_;
  if (target_.is_devnet()) TestEthereum(DevnetLayout(target_.directory)).give_gas(keys_.payer_address());
  return sender_.emplace(rpc, keys_.payer(), ethereum::Sender::Options{.most_gwei = target_.most_gwei});
}

void add_ethereum_option(Arguments command, ChainTarget& target) {
  command.list("--ethereum", target.ethereum,
               "An Ethereum node's JSON-RPC address, if not SUNBOOK_ETHEREUM or a devnet's own");
}

void add_payer_options(Arguments command, ChainTarget& target) {
  command.text("--payer", target.payer_file,
               "The secp256k1 key file that sends the transactions, if not the owner's or a devnet's");
  command.number("--most-gwei", target.most_gwei, 1, 1'000'000, "The most to pay for a unit of gas");
}

void add_owner_options(Arguments command, ChainTarget& target) {
  command.text("--account", target.account, "The account's name; a devnet holds its key");
  command.text("--key", target.key_file, "Or its owner's key file");
  command.flag("--evm", target.evm, "That is a secp256k1 key, which signs by EIP-712");
  command.text("--passphrase-file", target.passphrase_file, "Its first line opens an encrypted key");
}

void explaining(const std::function<void()>& run) {
  try {
    run();
  } catch (const ethereum::Reverted& reverted) {
    throw Failure(explain(reverted));
  }
}

}  // namespace sunbook
