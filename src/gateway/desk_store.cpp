#include "gateway/desk_store.hpp"

#include <fmt/format.h>

#include <charconv>

namespace sunbook {
namespace {

constexpr Database::Format format{.version = 1, .schema = R"(
  CREATE TABLE keys (session INTEGER PRIMARY KEY, secret, read_only, last_id, last_answer, answered);
  CREATE TABLE orders (place INTEGER PRIMARY KEY, name, is_market, message);
  CREATE TABLE changes (number INTEGER PRIMARY KEY, sender, asker, name, memo, message);
  CREATE TABLE names (account, name, session, id, time, PRIMARY KEY (account, name)) WITHOUT ROWID;
  CREATE TABLE new_names (batch INTEGER PRIMARY KEY, names);
  CREATE TABLE fix_sessions (session INTEGER PRIMARY KEY, next_out, next_in, cancels, reported);
  CREATE TABLE fix_messages (place INTEGER PRIMARY KEY, messages))"};

std::string usual_name(OrderPlace place) {
  return fmt::format("sb-{}-{}", place.session.value, place.id.value);
}

}  // namespace

DeskStore::DeskStore(const std::filesystem::path& file, Database::Mode mode, ByteView owner)
    : database_(file, mode, format, owner) {}

std::vector<DeskStore::KeyRow> DeskStore::keys() {
  std::vector<KeyRow> all;
  for (Rows rows =
           database_.query("SELECT secret, session, read_only, last_id, last_answer, answered FROM keys");
       rows.next();) {
    KeyRow& key = all.emplace_back(KeyRow{.secret = decode<Secret>(rows.take<ByteView>()).value()});
    rows.into(key.session, key.read_only, key.last_id, key.last_answer, key.answered);
  }
  return all;
}

void DeskStore::save(const KeyRow& key) {
  database_.change("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?, ?)", key.session, key.secret,
                   key.read_only, key.last_id, key.last_answer, key.answered);
}

void DeskStore::add_order(OrderPlace place, const Label& label, const Message& message) {
  database_.change("INSERT INTO orders VALUES (?, ?, ?, ?)", key_of(place), label.name, label.is_market,
                   encode(message));
}

void DeskStore::rename(OrderPlace place, std::string_view name) {
  database_.change("UPDATE orders SET name = ? WHERE place = ?", name, key_of(place));
}

Label DeskStore::label_of(OrderPlace place) {
  Label label;
  if (Rows rows = database_.query("SELECT name, is_market FROM orders WHERE place = ?", key_of(place));
      rows.next())
    rows.into(label.name, label.is_market);
  if (label.name.empty()) label.name = usual_name(place);
  return label;
}

std::optional<Message> DeskStore::message_of(OrderPlace place) {
  Rows rows = database_.query("SELECT message FROM orders WHERE place = ?", key_of(place));
  return rows.next() ? decode<Message>(rows.take<ByteView>()) : std::nullopt;
}

u64 DeskStore::add_change(const Change& change) {
  database_.change("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", ++last_change_, change.sender,
                   change.asker, change.name, change.memo, encode(change.message));
  return last_change_;
}

void DeskStore::remove_change(u64 number) {
  database_.change("DELETE FROM changes WHERE number = ?", number);
}

std::map<u64, DeskStore::Change> DeskStore::changes() {
  std::map<u64, Change> all;
  for (Rows rows = database_.query("SELECT * FROM changes"); rows.next();) {
    Change& change = all[rows.take<u64>()];
    rows.into(change.sender, change.asker, change.name, change.memo);
    change.message = decode<Message>(rows.take<ByteView>()).value();
  }
  return all;
}

std::optional<OrderPlace> DeskStore::place_in(std::string_view name) {
  if (!name.starts_with("sb-")) return std::nullopt;
  OrderPlace place;
  const char* dash = std::from_chars(name.begin() + 3, name.end(), place.session.value).ptr;
  if (dash != name.end()) std::from_chars(dash + 1, name.end(), place.id.value);
  return usual_name(place) == name ? std::optional(place) : std::nullopt;
}

}  // namespace sunbook
