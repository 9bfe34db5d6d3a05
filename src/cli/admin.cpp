#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/admin_desk.hpp"
#include "cli/terminal.hpp"

namespace sunbook {
namespace {

using Json = nlohmann::ordered_json;

constexpr u64 most_u32 = ~u32{0};
constexpr u64 not_given = ~u64{0};

// The arguments of all the admin commands, of which one runs.
struct Options {
  AdminTarget target;
  std::string account;
  std::string owner;
  std::string asset;
  std::string amount;
  std::string book;
  std::string transaction;
  std::string tick;
  std::string lot;
  u64 decimals = not_given;
  u64 maker_fee = 0;
  u64 taker_fee = 0;
  u64 band = default_band;
  u64 max_qty = not_given;
  u64 collar = not_given;
  u64 collect_ms = 5000;
  u64 reference = 0;
};

BookLimits with_changes(BookLimits limits, const Options& options) {
  if (options.max_qty != not_given) limits.max_qty = {static_cast<u32>(options.max_qty)};
  if (options.collar != not_given) limits.collar_ppm = static_cast<u32>(options.collar);
  return limits;
}

void create_account(AdminDesk& desk, const Options& options) {
  const auto name = Name::from(options.account);
  if (!name) throw InputError("a name has 1 to 64 bytes, and no control characters");
  desk.submit(CreateAccount{.name = *name, .owner = desk.owner_key(options.owner, options.account)});
}

void create_asset(AdminDesk& desk, const Options& options) {
  const auto symbol = Symbol::from(options.asset);
  if (!symbol || options.asset.contains('/')) throw InputError("a symbol has 1 to 16 bytes, and no slash");
  if (options.decimals == not_given) throw InputError("--decimals is needed");
  desk.submit(CreateAsset{.symbol = *symbol, .decimals = static_cast<u8>(options.decimals)});
}

void create_book(AdminDesk& desk, const Options& options) {
  const size_t slash = options.book.find('/');
  if (slash == std::string::npos) throw InputError("a book is named BASE/QUOTE");
  const AssetInfo base = desk.asset(options.book.substr(0, slash));
  const AssetInfo quote = desk.asset(options.book.substr(slash + 1));
  const Decimal lot = decimal_argument("--lot", options.lot);
  const Amount lot_size = units_argument("--lot", lot, base);
  const Amount tick_value =
      units_argument("--tick times --lot", multiply(decimal_argument("--tick", options.tick), lot), quote);
  if (tick_value.value > max_tick_value)
    throw InputError("--tick times --lot must be at most 2^62 of the quote asset's units");
  if (options.account.empty() && options.maker_fee + options.taker_fee > 0)
    throw InputError("fees need a --fee-account");
  desk.submit(
      CreateBook{{.base = base.id,
                  .quote = quote.id,
                  .lot_size = lot_size,
                  .tick_value = static_cast<u64>(tick_value.value),
                  .maker_fee_ppm = static_cast<u32>(options.maker_fee),
                  .taker_fee_ppm = static_cast<u32>(options.taker_fee),
                  .fee_account = options.account.empty() ? AccountId{} : desk.account(options.account),
                  .band = static_cast<u32>(options.band),
                  .limits = with_changes({}, options)}});
}

template <class Transfer>
void transfer(AdminDesk& desk, const Options& options) {
  const AssetInfo asset = desk.asset(options.asset);
  desk.submit(Transfer{
      .account = desk.account(options.account),
      .asset = asset.id,
      .amount = units_argument("the amount", decimal_argument("the amount", options.amount), asset)});
}

template <class Change>
void change_account(AdminDesk& desk, const Options& options) {
  desk.submit_everywhere(Change{desk.account(options.account)});
}

void halt(AdminDesk& desk, const Options& options) { desk.submit(HaltBook{desk.book(options.book)}); }

void resume(AdminDesk& desk, const Options& options) {
  desk.submit(ResumeBook{.book = desk.book(options.book),
                         .collect_ms = static_cast<u32>(options.collect_ms),
                         .reference = {static_cast<u32>(options.reference)}});
}

void limit(AdminDesk& desk, const Options& options) {
  const BookId book = desk.book(options.book);
  const Json now = desk.venue().get(fmt::format("/v1/books/{}", book.value));
  const BookLimits limits{.max_qty = {now.at("max_qty").get<u32>()},
                          .collar_ppm = now.at("collar_ppm").get<u32>()};
  desk.submit(LimitBook{.book = book, .limits = with_changes(limits, options)});
}

void show_outcome(AdminDesk& desk, const Options& options) { desk.report_outcome(options.transaction); }

void show_account(AdminDesk& desk, const Options& options) {
  Json statement = desk.group().statement_json(desk.account(options.account), desk.key());
  if (desk.json()) {
    print_report(statement, true);
    return;
  }
  Json balances = statement.at("balances");
  for (Json& balance : balances) {
    for (const char* field : {"available", "reserved"}) {
      balance[field] = format_units({parse_decimal(balance.value(field, "")).value().digits},
                                    balance.at("decimals").get<u32>());
    }
  }
  statement.erase("balances");
  statement["sessions"] = statement.at("sessions").size();
  print_report(statement, false);
  fmt::println("");
  print_table(balances, {"symbol", "available", "reserved"});
}

void show_books(AdminDesk& desk, const Options& /*none*/) {
  const Json books = desk.group().get("/v1/books");
  if (desk.json()) {
    print_report({{"books", books}}, true);
  } else {
    print_table(books, {"id", "symbol", "phase", "last_trade", "lot_size", "tick_value", "maker_fee_ppm",
                        "taker_fee_ppm", "max_qty", "collar_ppm"});
  }
}

class AdminCommands {
 public:
  explicit AdminCommands(Arguments parent) : parent_(parent) {}

  void add_account_commands() {
    Arguments create =
        for_account("create-account", "Create an account", "carol --owner carol.key.pub", create_account);
    create.text("--owner", options_->owner, "The owner's public key file; a devnet can hold the key itself");
    for (Arguments command :
         {for_account("credit", "Add to an account's funds", "carol BTC 1.5", transfer<Credit>),
          for_account("debit", "Take from an account's available funds", "carol BTC 0.5", transfer<Debit>)}) {
      command.required("asset", options_->asset, "The asset's symbol");
      command.required("amount", options_->amount, "In whole coins, with a decimal point");
    }
    for_account("freeze", "Cancel an account's orders and refuse new ones, in every group", "carol",
                change_account<Freeze>);
    for_account("unfreeze", "Let a frozen account trade again", "carol", change_account<Unfreeze>);
    for_account("account", "Show an account's balances", "carol", show_account);
    add("outcome", "Find out whether a transaction that timed out took effect", "TRANSACTION_ID",
        show_outcome)
        .required("id", options_->transaction, "The id from the error message");
  }

  void add_book_commands() {
    Arguments asset = add("create-asset", "Create an asset", "ETH --decimals 18", create_asset);
    asset.required("symbol", options_->asset, "Its symbol");
    asset.number("--decimals", options_->decimals, 0, max_decimals, "Decimal places of its smallest unit");

    Arguments create =
        for_book("create-book", "Create a book", "ETH/USDT --tick 0.01 --lot 0.001", create_book);
    create.required("--tick", options_->tick, "The price step, in the quote asset");
    create.required("--lot", options_->lot, "The quantity step, in the base asset");
    create.number("--maker-fee-ppm", options_->maker_fee, 0, million, "In millionths of a fill's value");
    create.number("--taker-fee-ppm", options_->taker_fee, 0, million, "In millionths of a fill's value");
    create.text("--fee-account", options_->account, "The account that gets the fees");
    create.number("--band", options_->band, 1, max_band,
                  "Ticks to each side of an auction's reference price");
    for (Arguments command :
         {create, for_book("limit", "Change a book's limits", "BTC/USDT --collar-ppm 50000", limit)}) {
      command.number("--max-qty", options_->max_qty, 1, most_u32, "The largest order, in lots");
      command.number("--collar-ppm", options_->collar, 0, most_u32,
                     "How far a price may be from the last trade; 0 for any");
    }

    for_book("halt", "Stop a book from taking orders", "BTC/USDT", halt);
    Arguments reopen = for_book("resume", "End a halt with an auction", "BTC/USDT --collect-ms 2000", resume);
    reopen.number("--collect-ms", options_->collect_ms, 0, 86'400'000, "How long the auction collects");
    reopen.number("--reference", options_->reference, 1, most_u32,
                  "A price in ticks, needed if the book has no orders and no last trade");
    add("books", "List the books", "", show_books);
  }

 private:
  using Run = void (*)(AdminDesk&, const Options&);

  Arguments add(const std::string& name, const std::string& about, const std::string& example, Run run) {
    return add_admin_command(parent_, name, about, example, options_->target,
                             [options = options_, run](AdminDesk& desk) { run(desk, *options); });
  }

  Arguments for_account(const std::string& name, const std::string& about, const std::string& example,
                        Run run) {
    Arguments command = add(name, about, example, run);
    command.required("account", options_->account, "The account's name");
    return command;
  }

  Arguments for_book(const std::string& name, const std::string& about, const std::string& example, Run run) {
    Arguments command = add(name, about, example, run);
    command.required("book", options_->book, "BASE/QUOTE");
    return command;
  }

  Arguments parent_;
  std::shared_ptr<Options> options_ = std::make_shared<Options>();
};

}  // namespace

void add_admin(Arguments program) {
  Arguments parent = program.command("admin", "Manage accounts, funds, books and epochs",
                                     "sunbook admin credit alice BTC 1.5 --dir demo");
  parent.needs_a_command();
  AdminCommands commands(parent);
  commands.add_account_commands();
  commands.add_book_commands();
  add_epoch_commands(parent);
}

}  // namespace sunbook
