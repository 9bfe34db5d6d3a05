#pragma once

#include <mutex>
#include <thread>

#include "devnet/bots.hpp"

namespace sunbook {

// Where the book is, the demo book and its trades, the nodes and the bots' latency, for a terminal or a log.
class Dashboard {
 public:
  Dashboard(const DevnetLayout& layout, BookId book, bool terminal);
  ~Dashboard();
  Dashboard(const Dashboard&) = delete;
  Dashboard& operator=(const Dashboard&) = delete;

  void notice(const std::string& text);
  // Call several times a second. The figures are null if there are no bots.
  void refresh(BotFigures* figures);

 private:
  // Asking the nodes has its own thread, so that one that hangs does not hold up the bots.
  void watch(const std::stop_token& stop, const std::vector<NodeConfig>& nodes, BookId book);
  void show_nodes(const std::vector<NodeConfig>& nodes, BookId book);
  void log_handoffs(const NodeConfig& node, BookId book);
  void summarize(BotFigures& figures, Time now);

  bool terminal_;
  std::string directory_;
  std::string notices_;
  std::string summary_;
  Time summarized_at_;
  u64 messages_then_ = 0;
  u32 logged_epoch_ = 0;
  std::mutex mutex_;
  std::string nodes_text_;
  std::string book_text_;
  std::string handoff_text_;
  std::jthread watcher_;
};

}  // namespace sunbook
