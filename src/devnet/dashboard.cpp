#include "devnet/dashboard.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include <ranges>
#include "core/decimal.hpp"
#include "devnet/devnet.hpp"
#include "node/views.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

constexpr size_t levels_shown = 6;
constexpr size_t handoffs_shown = 3;
constexpr std::string_view green = "\x1b[32m";
constexpr std::string_view red = "\x1b[31m";
constexpr std::string_view plain = "\x1b[0m";

// Empty if the node does not answer.
Json ask(const NodeConfig& node, const std::string& path) {
  const auto response =
      http_call(Url::parse(node.http.text()).value(), {.method = "GET", .target = path}, millis(300));
  const Json answer =
      response && response->status == 200 ? Json::parse(response->body, nullptr, false) : Json();
  return answer.is_structured() ? answer : Json();
}

// The demo book's tick is 0.1 and its lot 0.0001.
std::string price_and_size(const Json& item) {
  return fmt::format("{:>10} {:>9}", format_units({item.at("price").get<u64>()}, 1),
                     format_units({item.at("lots").get<u64>()}, 4));
}

std::string level_text(const Json& levels, size_t index, std::string_view colour) {
  if (index >= levels.size()) return fmt::format("{:41}", "");
  const size_t bar = std::min<size_t>(20, levels[index].at("lots").get<size_t>() / 1000 + 1);
  return fmt::format("{}{} {:█<{}}{:{}}{}", colour, price_and_size(levels[index]), "", bar, "", 20 - bar,
                     plain);
}

std::string trade_text(const Json& trades, size_t index) {
  if (index >= trades.size()) return "";
  const u64 second = trades[index].at("time_us").get<u64>() / 1'000'000;
  return fmt::format("{:02}:{:02}:{:02} {}", second / 3600 % 24, second / 60 % 60, second % 60,
                     price_and_size(trades[index]));
}

std::string book_text(const Json& book) {
  std::string text = fmt::format("{:<10} {:>9} {:<20}   {:<8} {:>10} {:>9}\n", demo_book, "BTC",
                                 book.at("phase").get<std::string>(), "UTC", "trade", "BTC");
  for (size_t row = 0; row < 2 * levels_shown; ++row) {
    const std::string level = row < levels_shown ? level_text(book.at("asks"), levels_shown - 1 - row, red)
                                                 : level_text(book.at("bids"), row - levels_shown, green);
    text += fmt::format("{}   {}\n", level, trade_text(book.at("trades"), row));
  }
  return text;
}

std::string whereabouts(const Json& status) {
  const Json& next = status.at("handoff");
  const u64 left = (next.at("in_ms").get<u64>() + 999) / 1000;
  const std::string when = next.at("stage") != "trading"
                               ? "now"
                               : fmt::format("in {}:{:02}:{:02}{}", left / 3600, left / 60 % 60, left % 60,
                                             next.at("held") == true ? ", after a hold" : "");
  return fmt::format("Epoch {}: the book is in {}, and moves to {} {}\n", status.value("epoch", 0U),
                     status.value("book_home", ""), next.value("next_home", ""), when);
}

std::string handoff_text(const Json& handoff, BookId book) {
  std::string auction = "nothing crossed";
  for (const Json& one : handoff.at("auctions")) {
    if (one.at("group") == first_group.value && one.at("book") == book.value)
      auction = fmt::format("{} BTC at {}", format_units({one.at("lots").get<u64>()}, 4),
                            format_units({one.at("price").get<u64>()}, 1));
  }
  return fmt::format("handoff to epoch {}, {} to {}: window {:.1f} ms, {} messages queued; auction: {}\n",
                     handoff.value("next_epoch", 0U), handoff.value("home", ""),
                     handoff.value("next_home", ""), handoff.value("window_us", 0.0) / 1000,
                     handoff.value("queued", u64{}), auction);
}

// With several homes the nodes would not fit a screen, so each home gets one line, and so does the sequencer.
std::string nodes_text(const std::vector<NodeConfig>& nodes, const std::vector<Json>& statuses) {
  std::string lines;
  const bool brief = nodes.front().genesis.homes.size() > 1;
  for (const auto& [node, status] : std::views::zip(nodes, statuses)) {
    const bool stands_for_home = node.identity.role == Role::sequencer && node.identity.seat == Seat{};
    if (brief && !status.is_null() && !stands_for_home && status.value("role", "") != "sequencer") continue;
    lines += fmt::format(
        "{:<14} http://{}  {}\n", node.identity.name.view(), node.http.text(),
        status.is_null() ? "down"
                         : fmt::format("{:<9}  final height {}  root {:.12}", status.value("role", ""),
                                       status.value("final_height", u64{}), status.value("state_root", "")));
  }
  return lines;
}

}  // namespace

Dashboard::Dashboard(const DevnetLayout& layout, BookId book, bool terminal)
    : terminal_(terminal), directory_(layout.directory()), summarized_at_(clock_now()) {
  if (terminal_) fmt::print("\x1b[2J\x1b[?25l");
  watcher_ = std::jthread(
      [this, nodes = layout.configs(), book](const std::stop_token& stop) { watch(stop, nodes, book); });
}

Dashboard::~Dashboard() {
  if (terminal_) std::fputs("\x1b[?25h", stdout);
}

void Dashboard::watch(const std::stop_token& stop, const std::vector<NodeConfig>& nodes, BookId book) {
  for (size_t turn = 0; !stop.stop_requested(); ++turn, sleep_for(millis(200))) {
    if (terminal_) {
      show_nodes(nodes, book);
    } else if (turn % 5 == 0) {
      log_handoffs(nodes[turn / 5 % nodes.size()], book);
    }
  }
}

void Dashboard::show_nodes(const std::vector<NodeConfig>& nodes, BookId book) {
  std::vector<Json> statuses;
  statuses.reserve(nodes.size());
  for (const NodeConfig& node : nodes) statuses.push_back(ask(node, "/v1/status"));
  const auto freshest = std::ranges::max_element(
      statuses, {}, [](const Json& one) { return one.is_null() ? 0 : one.value("final_height", u64{}); });
  const NodeConfig& source = nodes[static_cast<size_t>(freshest - statuses.begin())];
  const Json view = ask(source, fmt::format("/v1/books/{}", book.value));
  const Json handoffs = ask(source, "/v1/handoffs");

  const std::scoped_lock lock(mutex_);
  nodes_text_ = nodes_text(nodes, statuses);
  if (std::ranges::none_of(statuses, &Json::is_null)) notices_.clear();
  if (!view.is_null()) book_text_ = book_text(view);
  if (freshest->is_null()) return;
  handoff_text_ = whereabouts(*freshest);
  for (size_t age = 1; age <= std::min(handoffs.size(), handoffs_shown); ++age)
    handoff_text_ += handoff_text(handoffs[handoffs.size() - age], book);
}

void Dashboard::log_handoffs(const NodeConfig& node, BookId book) {
  for (const Json& handoff : ask(node, "/v1/handoffs")) {
    if (const u32 epoch = handoff.value("next_epoch", 0U); epoch > logged_epoch_) {
      logged_epoch_ = epoch;
      std::fputs(handoff_text(handoff, book).c_str(), stdout);
    }
  }
}

void Dashboard::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  notices_ += text + "\n";
  if (!terminal_) fmt::println(stderr, "{}", text);
}

void Dashboard::summarize(BotFigures& figures, Time now) {
  const u64 rate = (figures.messages - messages_then_) * seconds(1).value / (now - summarized_at_).value;
  summary_ = fmt::format("bots: {} messages/s, {} trades so far\n", rate, figures.trades);
  if (figures.final.count() > 0) {
    summary_ += fmt::format("round trip: executed {:.0f} µs (p99 {:.0f}), final {:.2f} ms (p99 {:.2f})\n",
                            figures.executed.nanos_at(50) / 1e3, figures.executed.nanos_at(99) / 1e3,
                            figures.final.nanos_at(50) / 1e6, figures.final.nanos_at(99) / 1e6);
  }
  figures.executed.clear();
  figures.final.clear();
  messages_then_ = figures.messages;
  summarized_at_ = now;
}

void Dashboard::refresh(BotFigures* figures) {
  if (const Time now = clock_now();
      figures != nullptr && now >= summarized_at_ + seconds(terminal_ ? 1 : 2)) {
    summarize(*figures, now);
    if (!terminal_) std::fputs(summary_.c_str(), stdout);
  }
  if (terminal_) {
    const std::scoped_lock lock(mutex_);
    std::string screen = fmt::format("Sunbook devnet in {}  (Ctrl-C stops it)\n\n{}\n{}\n{}\n{}{}",
                                     directory_, handoff_text_, book_text_, summary_, nodes_text_, notices_);
    boost::replace_all(screen, "\n", "\x1b[K\n");
    std::fputs(("\x1b[H" + screen + "\x1b[J").c_str(), stdout);
  }
  std::fflush(stdout);
}

}  // namespace sunbook
