#pragma once

#include <list>

#include "devnet/wallet.hpp"
#include "runtime/files.hpp"
#include "runtime/process.hpp"

namespace sunbook {

inline constexpr std::string_view demo_book = "BTC/USDT";
inline constexpr std::string_view test_book = "TEST/USD";

// A whole venue on this machine, as separate processes. Once it is made, it takes orders.
class Devnet {
 public:
  // `program` is the sunbook program, which each node runs.
  Devnet(const std::filesystem::path& directory, const std::filesystem::path& program,
         std::string_view sequencer_settings = {});
  ~Devnet();
  Devnet(const Devnet&) = delete;
  Devnet& operator=(const Devnet&) = delete;

  [[nodiscard]] const DevnetLayout& layout() const { return layout_; }
  NodeClient& venue() { return *venue_; }

  // Writes devnet.json, which tells other programs that it is ready.
  void publish() const;

  // A line for each node that has ended since the last call.
  std::vector<std::string> deaths();

 private:
  struct Child {
    Child(NodeConfig node_config, const DevnetLayout& layout, const std::filesystem::path& program);
    NodeConfig config;
    std::filesystem::path log;
    Process process;
    bool reported = false;
  };

  void await_nodes();

  DevnetLayout layout_;
  LockFile lock_;
  std::list<Child> children_;
  std::optional<NodeClient> venue_;
};

// What a script's accounts get on the test book: far more than any script can spend.
std::vector<DevnetWallet::Funding> test_funding(NodeClient& venue);

}  // namespace sunbook
