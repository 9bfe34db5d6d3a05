#pragma once

#include "history/database.hpp"
#include "market/chronicle.hpp"

namespace sunbook {

// What a client called an order, and how it asked for it.
struct Label {
  std::string name;
  bool is_market = false;
};

// What the gateway alone knows, and the log does not: its keys, the clients' names for their orders, and the
// FIX sessions. It is synced before anything that depends on it leaves the process.
class DeskStore {
 public:
  struct KeyRow {
    SessionId session;
    Secret secret{};
    bool read_only{};
    OrderId last_id;      // that was given out
    OrderId last_answer;  // the last new order's that the log has shown
    Height answered;      // no change that is still stored had its answer up to here
  };

  // A cancel or a replace, until its answer.
  struct Change {
    SessionId sender;
    SessionId asker;
    Message message;
    std::string name;
    std::string memo;
  };

  DeskStore(const std::filesystem::path& file, Database::Mode mode, ByteView owner);

  std::vector<KeyRow> keys();
  void save(const KeyRow& key);

  void add_order(OrderPlace place, const Label& label, const Message& message);
  void rename(OrderPlace place, std::string_view name);
  // One that was not sent through here, or was given no name, is called "sb-SESSION-ID".
  Label label_of(OrderPlace place);
  std::optional<Message> message_of(OrderPlace place);
  // Names of that form are reserved.
  static std::optional<OrderPlace> place_in(std::string_view name);

  // Returns its number.
  u64 add_change(const Change& change);
  void remove_change(u64 number);
  std::map<u64, Change> changes();

  [[nodiscard]] Database& database() { return database_; }

 private:
  Database database_;
  u64 last_change_ = database_.number("SELECT max(number) FROM changes");
};

}  // namespace sunbook
