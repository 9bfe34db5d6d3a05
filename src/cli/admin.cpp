#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/admin_desk.hpp"
#include "cli/book_argument.hpp"
#include "cli/chain_desk.hpp"
#include "cli/terminal.hpp"

namespace sunbook {
namespace {

constexpr u64 not_given = ~u64{0};

// The arguments of all the admin commands, of which one runs.
struct AdminFlags {
  AdminTarget target;
  std::string account;
  std::string owner;
  std::string asset;
  std::string amount;
  BookOptions book;
  std::string transaction;
  u64 decimals = not_given;
};

void create_account(AdminDesk& desk, const AdminFlags& options) {
  const auto name = Name::from(options.account);
  if (!name) throw InputError("a name has 1 to 64 bytes, and no control characters");
  desk.submit(CreateAccount{.name = *name, .owner = desk.owner_key(options.owner, options.account)});
}

void create_asset(AdminDesk& desk, const AdminFlags& options) {
  const Symbol symbol = symbol_argument(options.asset);
  if (options.decimals == not_given) throw InputError("--decimals is needed");
  desk.submit(CreateAsset{.symbol = symbol, .decimals = static_cast<u8>(options.decimals)});
}

void create_book(AdminDesk& desk, const AdminFlags& options) {
  BookSpec spec = options.book.spec([&](const std::string& symbol) { return desk.asset(symbol); });
  if (!options.account.empty()) {
    spec.fee_account = desk.account(options.account);
  } else if (spec.maker_fee_ppm + spec.taker_fee_ppm > 0) {
    throw InputError("fees need a --fee-account");
  }
  desk.submit(CreateBook{spec});
}

template <class Transfer>
void transfer(AdminDesk& desk, const AdminFlags& options) {
  const AssetInfo asset = desk.asset(options.asset);
  desk.submit(Transfer{.account = desk.account(options.account),
                       .asset = asset.id,
                       .amount = amount_argument(options.amount, asset)});
}

template <class Change>
void change_account(AdminDesk& desk, const AdminFlags& options) {
  desk.submit_everywhere(Change{desk.account(options.account)});
}

void halt(AdminDesk& desk, const AdminFlags& options) {
  desk.submit(HaltBook{desk.book(options.book.symbol)});
}

void resume(AdminDesk& desk, const AdminFlags& options) {
  desk.submit(options.book.resumption(desk.book(options.book.symbol)));
}

void limit(AdminDesk& desk, const AdminFlags& options) {
  if (options.book.max_qty == BookOptions::not_given && options.book.collar == BookOptions::not_given)
    throw InputError("--max-qty or --collar-ppm is needed");
  const BookId book = desk.book(options.book.symbol);
  const Json now = desk.venue().get(fmt::format("/v1/books/{}", book.value));
  const BookLimits limits{.max_qty = {now.at("max_qty").get<u32>()},
                          .collar_ppm = now.at("collar_ppm").get<u32>()};
  desk.submit(LimitBook{.book = book, .limits = options.book.changed(limits)});
}

void show_outcome(AdminDesk& desk, const AdminFlags& options) { desk.report_outcome(options.transaction); }

void show_account(AdminDesk& desk, const AdminFlags& options) {
  Json statement = desk.group().statement_json(desk.account(options.account), desk.key());
  if (desk.json()) {
    print_report(statement, true);
    return;
  }
  Json balances = statement.at("balances");
  for (Json& balance : balances) {
    for (const char* field : {"available", "reserved"}) {
      balance[field] = coins_text(balance.at(field), balance.at("decimals"));
    }
  }
  statement.erase("balances");
  statement["sessions"] = statement.at("sessions").size();
  print_report(statement, false);
  fmt::println("");
  print_table(balances, {"symbol", "available", "reserved"});
}

void show_books(AdminDesk& desk, const AdminFlags& /*none*/) {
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
    options_->book.add_terms(create);
    create.text("--fee-account", options_->account, "The account that gets the fees");
    options_->book.add_limits(
        for_book("limit", "Change a book's limits", "BTC/USDT --collar-ppm 50000", limit));
    for_book("halt", "Stop a book from taking orders", "BTC/USDT", halt);
    options_->book.add_auction(
        for_book("resume", "End a halt with an auction", "BTC/USDT --collect-ms 2000", resume));
    add("books", "List the books", "", show_books, Signs::no);
  }

 private:
  using Run = void (*)(AdminDesk&, const AdminFlags&);

  Arguments add(const std::string& name, const std::string& about, const std::string& example, Run run,
                Signs signs = Signs::yes) {
    return add_admin_command(
        parent_, name, about, example, options_->target,
        [options = options_, run](AdminDesk& desk) { run(desk, *options); }, signs);
  }

  Arguments for_account(const std::string& name, const std::string& about, const std::string& example,
                        Run run) {
    Arguments command = add(name, about, example, run);
    command.required("account", options_->account, "The account's name");
    return command;
  }

  Arguments for_book(const std::string& name, const std::string& about, const std::string& example, Run run) {
    Arguments command = add(name, about, example, run);
    command.required("book", options_->book.symbol, "BASE/QUOTE");
    return command;
  }

  Arguments parent_;
  std::shared_ptr<AdminFlags> options_ = std::make_shared<AdminFlags>();
};

}  // namespace

void add_admin(Arguments program) {
  Arguments parent =
      program.command("admin", "Manage accounts, funds, books and epochs, or act as a chain's operator",
                      "sunbook admin credit alice BTC 1.5 --dir demo");
  parent.needs_a_command();
  AdminCommands commands(parent);
  commands.add_account_commands();
  commands.add_book_commands();
  add_epoch_commands(parent);
  add_operator_commands(parent);
  add_governance_commands(parent);
}

}  // namespace sunbook
