#include "gateway/fix_store.hpp"

#include "core/codec.hpp"

namespace sunbook {

FixStore::FixStore(Database& database, SessionId session, Height height)
    : database_(database), session_(session), row_{.reported = height} {
  if (Rows rows = database.query(
          "SELECT next_out, next_in, cancels, reported FROM fix_sessions WHERE session = ?", session);
      rows.next()) {
    rows.into(row_.next_out, row_.next_in, row_.cancels, row_.reported);
    saved_ = row_;
  }
}

std::vector<SessionId> FixStore::sessions_in(Database& database) {
  std::vector<SessionId> sessions;
  for (Rows rows = database.query("SELECT session FROM fix_sessions"); rows.next();)
    sessions.push_back(rows.take<SessionId>());
  return sessions;
}

bool FixStore::is_news(Height height) {
  if (height > row_.reported) reporting_ = row_.reported = height;
  return height == reporting_;
}

void FixStore::save_messages() {
  if (!unsaved_.empty())
    database_.change("INSERT OR REPLACE INTO fix_messages VALUES (?, ?)", place_of(last_unsaved_),
                     encode(std::exchange(unsaved_, {})));
}

void FixStore::save() {
  save_messages();
  if (std::exchange(saved_, row_) == row_) return;
  database_.change("INSERT OR REPLACE INTO fix_sessions VALUES (?, ?, ?, ?, ?)", session_, row_.next_out,
                   row_.next_in, row_.cancels, row_.reported);
  database_.change("DELETE FROM fix_messages WHERE place >= ? AND place < ?", place_of(0),
                   place_of(row_.next_out - static_cast<int>(messages_kept)));
}

void FixStore::erase() {
  reset(FIX::UtcTimeStamp::now());
  database_.change("DELETE FROM fix_sessions WHERE session = ?", session_);
}

bool FixStore::set(int number, const std::string& message) {
  if (number - 1 != last_unsaved_) save_messages();
  last_unsaved_ = number;
  unsaved_.emplace_back(std::from_range, bytes_of(message));
  return true;
}

void FixStore::get(int first, int last, std::vector<std::string>& messages) const {
  const auto take = [&](int end, const std::vector<Bytes>& run) {
    for (int number = end - static_cast<int>(run.size()); const Bytes& message : run) {
      ++number;
      if (number >= first && number <= last) messages.emplace_back(text_of(message));
    }
  };
  int end = 0;
  for (Rows rows = database_.query("SELECT place, messages FROM fix_messages WHERE place BETWEEN ? AND ?",
                                   place_of(first), place_of(std::numeric_limits<int>::max()));
       end < last && rows.next();) {
    end = static_cast<int>(rows.take<u64>() - place_of(0));
    take(end, decode<std::vector<Bytes>>(rows.take<ByteView>()).value());
  }
  take(last_unsaved_, unsaved_);
}

void FixStore::reset(const FIX::UtcTimeStamp& /*now*/) {
  row_.next_out = row_.next_in = 1;
  unsaved_.clear();
  database_.change("DELETE FROM fix_messages WHERE place BETWEEN ? AND ?", place_of(0),
                   place_of(std::numeric_limits<int>::max()));
}

}  // namespace sunbook
