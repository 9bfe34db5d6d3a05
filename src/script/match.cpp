#include "script/match.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "script/sandbox.hpp"

namespace sunbook {
namespace {

class Match final : public EventSink {
 public:
  Match(ScriptReader& script, EventWriter& writer, const EngineOptions& options)
      : script_(script), writer_(writer), engine_(venue_, options, *this) {}

  void run(const ScriptRow& row) {
    if (row.step == Step::message) {
      Message message = row.message;
      message.book = Sandbox::book;
      sandbox_.send(session_of(row.account), {&message, 1});
    } else if (row.step == Step::uncross) {
      if (!sandbox_.collecting()) script_.fail(ScriptReader::op, "no auction is collecting");
      sandbox_.uncross();
    } else if (sandbox_.collecting()) {
      script_.fail(ScriptReader::op, "an auction is still collecting; uncross it first");
    } else if (row.step == Step::roll) {
      sandbox_.roll_date();
    } else if (!sandbox_.start_auction(row.message.price)) {
      script_.fail(ScriptReader::price,
                   "the book is empty and has never traded, so it needs a reference price");
    }
  }

  void flush() {
    engine_.flush();
    writer_.flush();
  }

  void consume(std::span<const Event> events, bool /*more*/) override {
    for (const Event& event : events) writer_.write(cells_[event.session.value], event.record);
  }

 private:
  SessionId session_of(std::string_view account) {
    name_ = account;
    if (const auto found = sessions_.find(name_); found != sessions_.end()) return found->second;
    const auto session = sandbox_.add_trader();
    if (!session) script_.fail(ScriptReader::account, "a script can have at most 1048574 accounts");
    cells_.resize(session->value);
    cells_.push_back(csv_text(account));
    return sessions_[name_] = *session;
  }

  ScriptReader& script_;
  EventWriter& writer_;
  Venue venue_{Sandbox::genesis(1U << 24U, highest_limits.sessions)};
  Engine engine_;
  Sandbox sandbox_{engine_, {}};
  std::string name_;
  boost::unordered_flat_map<std::string, SessionId> sessions_;
  std::vector<std::string> cells_{""};  // by session
};

}  // namespace

void match_script(ScriptReader& script, EventWriter& writer, const EngineOptions& options,
                  const std::function<void(u64)>& progress) {
  Match match(script, writer, options);
  try {
    for (u64 rows = 1; const auto row = script.next(); ++rows) {
      match.run(*row);
      if (rows % 65'536 == 0 && progress) progress(rows);
    }
  } catch (const InputError&) {
    match.flush();
    throw;
  }
  match.flush();
}

}  // namespace sunbook
