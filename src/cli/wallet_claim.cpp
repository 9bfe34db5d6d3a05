// Has the contract pay the withdrawals that have outlived their challenge.
#include <fmt/format.h>
#include "cli/chain_desk.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/value_argument.hpp"
#include "runtime/clock.hpp"

namespace sunbook {

namespace {

struct ClaimFlags {
  ChainTarget target;
  std::string id;
  bool wait = false;
};

class Claims {
 public:
  Claims(ChainDesk& desk, const ClaimFlags& options)
      : desk_(desk), ethereum_(desk.ethereum()), payer_(desk.keys().payer_address()) {
    if (!options.id.empty()) only_ = static_cast<u32>(number_argument("the id", options.id, ~u32{0}));
    if (!options.target.account.empty() && options.target.key_file.empty()) {
      account_ = desk.account();
    } else if (desk.keys().has_key()) {
      account_ = desk.venue().get("/v1/chain/accounts/" + to_hex(desk.owner()));
    }
    for (const Json& one : account_.is_null() ? Json::array() : account_.at("withdrawals")) {
      if (!only_ || one.at("id") == *only_) unripe_.insert(one.at("id").get<u32>());
    }
  }

  // Whatever the anchor has, unless this has seen it.
  void claim_what_is_ripe() {
    const ethereum::AnchorPost anchor = ethereum_.contract.anchor();
    if (anchor.id == std::exchange(seen_, anchor.id)) return;
    const chain::Post post = desk_.venue().anchorage(anchor.id, anchor.number).post;
    const auto is_own = [&](const chain::Payout& payout) {
      if (only_) return payout.id == *only_;
      return payout.account >= chain::first_stray
                 ? payout.recipient == payer_
                 : !account_.is_null() && account_.at("id") == payout.account;
    };
    for (const auto& payout : desk_.venue().payouts(post, is_own)) claim(post, payout);
  }

  [[nodiscard]] const std::set<u32>& unripe() const { return unripe_; }
  Json rows = Json::array();

 private:
  chain::AssetTerms asset_of(const EvmAddress& token) {
    for (AssetId asset{1}; const auto terms = desk_.venue().proved_asset(asset); ++asset.value) {
      if (terms->token == token) return *terms;
    }
    return terms_of(token, {});
  }

  void claim(const chain::Post& post, const chain::Proved<chain::Payout>& proved) {
    const chain::Payout& payout = proved.leaf;
    unripe_.erase(payout.id);
    const Amount before{ethereum_.contract.number<u128>("claimed(uint64)", Abi().number(payout.id))};
    if (before >= payout.amount) return;
    const chain::AssetTerms asset = asset_of(payout.token);
    Json row{{"id", payout.id},
             {"to", evm_address_text(payout.recipient)},
             {"transaction", nullptr},
             {"refused", nullptr}};
    Amount paid;
    try {
      const Json receipt = ethereum_.transact(ethereum_.contract.claim(post, proved));
      paid = ethereum_.contract.paid_in(receipt);
      row["transaction"] = receipt.at("transactionHash");
    } catch (const ethereum::Reverted& reverted) {
      row["refused"] = explain(reverted);
    }

    row.update({{"asset", asset.symbol.view()},
                {"paid", format_units(paid, asset.decimals)},
                {"left", format_units(payout.amount - before - paid, asset.decimals)}});
    rows.push_back(row);
  }

  ChainDesk& desk_;
  EthereumDesk& ethereum_;
  EvmAddress payer_;
  std::optional<u32> only_;
  Json account_;

  std::set<u32> unripe_;
  Hash seen_{};
};

void claim(ChainDesk& desk, const ClaimFlags& options) {
  if (desk.ethereum().contract.flag("escaped()"))
    throw Failure("the bridge is in escape, which pays withdrawals too; see: sunbook wallet escape --help");
  Claims claims(desk, options);
  std::string stopped;
  try {
    for (claims.claim_what_is_ripe(); options.wait && !claims.unripe().empty(); claims.claim_what_is_ripe())
      sleep_for(seconds(options.target.is_devnet() ? 1 : 12));
  } catch (const Failure& failure) {
    if (claims.rows.empty()) throw;
    stopped = failure.what();  // after what was paid is shown
  }
  if (options.target.json) {
    print_report({{"claims", claims.rows}, {"waiting", claims.unripe()}}, true);
  } else if (!claims.rows.empty()) {
    print_table(claims.rows, {"id", "asset", "paid", "left", "to", "transaction"});
  }
  if (!stopped.empty()) throw Failure(stopped);
  for (const Json& row : claims.rows) {
    if (!row.at("refused").is_null())
      throw Failure(
          fmt::format("withdrawal {}: {}", row.at("id").dump(), row.at("refused").get<std::string>()));
  }
  if (claims.unripe().empty() && claims.rows.empty())
    throw Failure(options.id.empty()
                      ? "there is nothing to claim"
                      : "there is nothing to claim: that one is paid, or is in no post that has matured");
  if (claims.unripe().empty()) return;
  const std::string why = fmt::format(
      "no post with withdrawal {} has outlived its challenge period of {} seconds yet; --wait waits for that",
      *claims.unripe().begin(), desk.ethereum().contract.number("CHALLENGE_PERIOD()"));
  if (claims.rows.empty()) throw Failure(why);
  fmt::println(stderr, "sunbook: {}", why);
}

}  // namespace

chain::AssetTerms terms_of(const EvmAddress& token, std::span<const chain::AssetTerms> assets) {
  const auto found = std::ranges::find(assets, token, &chain::AssetTerms::token);
  return found != assets.end() ? *found : chain::AssetTerms{.symbol = *Symbol::from("?")};
}

void add_claim_command(Arguments wallet) {
  const auto options = std::make_shared<ClaimFlags>();
  Arguments command = add_chain_command(
      wallet, "claim", "Have the bridge pay the withdrawals that have outlived their challenge",
      "sunbook wallet claim --account alice --dir demo", Needs::account, options->target,
      [options](ChainDesk& desk) { claim(desk, *options); });
  command.text("id", options->id, "One withdrawal, of any account");
  command.flag("--wait", options->wait, "For those that have not yet");
  add_payer_options(command, options->target);
}

}  // namespace sunbook
