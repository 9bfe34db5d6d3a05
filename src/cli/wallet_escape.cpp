// The way out of a chain whose operators are gone: an archive and the contract, and no node.
#include <fmt/format.h>
#include "archive/chain_archive.hpp"
#include "cli/chain_desk.hpp"
#include "cli/terminal.hpp"
#include "core/decimal.hpp"
#include "devnet/layout.hpp"
#include "ethereum/event_scan.hpp"

namespace sunbook {

namespace {

struct EscapeFlags {
  ChainTarget target;
  bool dry_run = false;
};

// The state at that post's cut, by the newest snapshot that is sound and early enough.
std::unique_ptr<ArchiveReplay> replay_to_cut(const ChainArchive& archive, u64 post) {
  std::string why = fmt::format("the archive begins after post {}, which is the contract's anchor", post);
  for (const Height start : archive.starts() | std::views::reverse) {
    try {
      auto replay = std::make_unique<ArchiveReplay>(archive, start);
      const chain::BridgeState& bridge = replay->state().bridge;
      if (bridge.cuts > post || replay->state().post(post) != nullptr) continue;
      for (ProgressLine progress("height"); bridge.cuts < post; progress.show(replay->height().value, 0)) {
        if (replay->step() == nullptr)
          throw InputError(fmt::format(
              "the archive ends before post {}, which is the contract's anchor; get a newer copy", post));
      }
      return replay;
    } catch (const Failure& failure) {
      why = failure.what();
    }
  }
  throw Failure(why);
}

class Escape {
 public:
  explicit Escape(const EscapeFlags& options)
      : options_(options),
        target_(options.target),
        archive_(target_.is_devnet() ? DevnetLayout(target_.directory).archive_directory()
                                     : std::filesystem::path(target_.archive)),
        founding_(*archive_.genesis().chain),
        assets_(founding_.assets) {
    if (!target_.genesis_id.empty() && target_.genesis_id != to_hex(archive_.id()))
      throw InputError("the archive is of another chain than --genesis-id");
    if (target_.account.empty() && target_.key_file.empty()) throw InputError("--account or --key is needed");
  }

  void run() {
    const ethereum::AnchorPost anchor = contract_.anchor();
    const bool has_begun = contract_.flag("escaped()");
    if (const u64 now = desk_.rpc.block(ethereum::latest).time;
        !has_begun && !options_.dry_run && now < anchor.escape_from)
      throw Failure(
          fmt::format("escape opens only if no post matures for another {} hours; until then, withdraw",
                      (anchor.escape_from - now + 3599) / 3600));
    if (keys_.has_key()) owner_ = keys_.owner();
    ethereum::EventScan scan(contract_);
    scan.skip_to(0, 0);
    if (anchor.id != Hash{}) read_post(anchor, scan);
    if (!owner_)
      throw InputError(fmt::format("post {} has no account {:?}; give --key to look for later deposits",
                                   anchor.number, target_.account));
    if (!has_begun && !options_.dry_run) enter();
    try {
      for (const auto& stake : stakes_) claim(stake);
      std::vector<chain::BridgeEvent> later;
      scan.read(desk_.rpc.block(ethereum::latest).number, ~size_t{0}, later);
      std::ranges::for_each(later, [&](const chain::BridgeEvent& event) { refund(event); });
    } catch (const Failure& failure) {
      refusal_ = failure.what();  // after what was paid is shown
    }

    if (target_.json) print_report({{"post", anchor.number}, {"payments", rows_}}, true);
    if (!target_.json && !rows_.empty()) print_table(rows_, {"for", "asset", "amount", "to", "transaction"});
    if (!refusal_.empty()) throw Failure(refusal_);
    if (rows_.empty()) throw Failure("the bridge owes this account nothing, or has paid it already");
  }

 private:
  void read_post(const ethereum::AnchorPost& anchor, ethereum::EventScan& scan) {
    const auto replay = replay_to_cut(archive_, anchor.number);
    const chain::State& state = replay->state();
    chain::PostCutter& cutter = replay->replica().chain()->cutter();
    post_ = cutter.result(state);
    if (id_of(founding_, post_) != anchor.id)
      throw Failure(
          fmt::format("the contract's post {} is not the one that this archive gives", anchor.number));
    scan.skip_to(state.bridge.events, state.bridge.block);
    assets_.assign_range(state.assets | std::views::transform(&chain::Register::Listed::terms));

    std::vector<AccountId> accounts;
    if (const NameRow* named = target_.key_file.empty() ? replay->replica().directory().find(
                                                              Name::from(target_.account).value_or(Name{}))
                                                        : nullptr) {
      accounts.push_back(named->id);
      owner_ = named->owner;
    } else if (const AccountId* owned = owner_ ? state.owners.find(*owner_) : nullptr) {
      accounts.push_back(*owned);
    }
    if (const auto own = accounts.empty() ? std::nullopt : state.operator_of(accounts.front()))
      accounts.append_range(std::array{state.operators[*own].bond, state.operators[*own].sequencer_bond});
    for (const AccountId account : accounts) stakes_.append_range(cutter.prove(state, account));
    for (const auto& stray : cutter.prove(state, {})) {
      if (is_payer(stray.leaf.exit)) stakes_.push_back(stray);
    }
  }

  bool is_payer(const EvmAddress& address) {
    const bool has_payer = !target_.payer_file.empty() || target_.evm || target_.is_devnet();
    return has_payer && address == keys_.payer_address();
  }

  void enter() {
    constexpr u64 at_a_time = 128;
    while (contract_.anchor().unsettled > at_a_time)
      desk_.transact(contract_.call("settle(uint256)", Abi().number(at_a_time)));
    try {
      desk_.transact(contract_.enter_escape(post_));
    } catch (const ethereum::Reverted& reverted) {
      if (!reverted.is("Escaping()")) throw;
    }
  }

  // One token that refuses must not keep the others in.
  void pay(std::string_view what, const EvmAddress& token, Amount amount, const EvmAddress& to,
           const ethereum::Call& call) {
    const chain::AssetTerms asset = terms_of(token, assets_);
    try {
      rows_.push_back(
          {{"for", what},
           {"asset", asset.symbol.view()},
           {"amount", format_units(amount, asset.decimals)},
           {"to", evm_address_text(to)},
           {"transaction", options_.dry_run ? Json() : desk_.transact(call).at("transactionHash")}});
    } catch (const ethereum::Reverted& reverted) {
      refusal_ = fmt::format("{}: {}", asset.symbol.view(), explain(reverted));
    }
  }

  void claim(const chain::Proved<chain::Stake>& proved) {
    const chain::Stake& stake = proved.leaf;
    const Amount paid{
        contract_.number<u128>("paid(uint64,address)", Abi().number(stake.account).address(stake.token))};
    if (paid < stake.equity + stake.withdrawn &&
        !contract_.flag("escapeClaimed(bytes32)", Abi().word(leaf_of(stake))))
      pay("balance", stake.token, stake.equity + stake.withdrawn - paid, stake.exit,
          contract_.escape_claim(proved));
  }

  void refund(const chain::BridgeEvent& event) {
    const auto* deposit = std::get_if<chain::Deposit>(&event.what);
    if (deposit != nullptr && (deposit->owner == owner_ || is_payer(deposit->sender)) &&
        contract_.is_refundable(event))
      pay("deposit", deposit->token, deposit->amount, deposit->sender, contract_.refund(event));
  }

  const EscapeFlags& options_;
  const ChainTarget& target_;
  ChainArchive archive_;
  const chain::Founding& founding_;
  std::vector<chain::AssetTerms> assets_;
  OwnKeys keys_{target_};
  EthereumDesk desk_{target_, founding_, keys_};
  ethereum::Contract& contract_ = desk_.contract;
  std::optional<PublicKey> owner_;
  chain::Post post_;
  std::vector<chain::Proved<chain::Stake>> stakes_;
  Json rows_ = Json::array();
  std::string refusal_;
};

}  // namespace

void add_escape_command(Arguments wallet) {
  const auto options = std::make_shared<EscapeFlags>();
  ChainTarget& target = options->target;
  Arguments command = wallet.command(
      "escape", "Take an account's funds out of the bridge, after 14 days without a post; it needs no node",
      "sunbook wallet escape --account alice --dir demo");
  command.text("--dir", target.directory, "A devnet's directory");
  command.text("--archive", target.archive, "Or any copy of the chain's archive");
  command.text("--genesis-id", target.genesis_id,
               "The chain's id, without which the archive's word is taken");
  command.number("--timeout", target.timeout, 1, 86'400, "Seconds to wait for Ethereum");
  command.flag("--dry-run", options->dry_run,
               "Only show what an escape would pay as of the contract's anchor");
  command.flag("--json", target.json, "Print JSON");
  add_ethereum_option(command, target);
  add_owner_options(command, target);
  add_payer_options(command, target);
  command.on_run([options] { explaining([&] { Escape(*options).run(); }); });
}

}  // namespace sunbook
