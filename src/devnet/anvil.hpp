// A chain devnet's own Ethereum, with the bridge and test tokens on it.
#pragma once

#include "devnet/layout.hpp"
#include "ethereum/contract.hpp"
#include "ethereum/sender.hpp"
#include "runtime/process.hpp"

namespace sunbook {

// Short, so that a withdrawal can be tried out. A real bridge has an hour.
inline constexpr u64 devnet_challenge_seconds = 60;

// What only a test network lets one do.
class TestEthereum {
 public:
  explicit TestEthereum(const DevnetLayout& layout);

  void give_gas(const EvmAddress& address);
  // So that the payer has at least that much.
  void give_tokens(ethereum::Sender& payer, const EvmAddress& token, Amount amount);
  // Finalizes what has been mined.
  void hasten();

  const chain::Founding founding;
  const EvmAddress faucet;  // a contract, made next after the bridge
  ethereum::Rpc rpc;
  ethereum::Contract contract{rpc, founding.bridge};
};

// Once it is made, the contracts are there. It saves its state when it goes.
class Anvil {
 public:
  // It is beside the sunbook program.
  Anvil(const DevnetLayout& layout, const std::filesystem::path& program);
  ~Anvil();
  Anvil(const Anvil&) = delete;
  Anvil& operator=(const Anvil&) = delete;

  Process process;
};

}  // namespace sunbook
