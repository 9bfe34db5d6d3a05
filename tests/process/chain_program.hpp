// A chain's devnet, and the commands and routes by which its users reach it.
#pragma once

#include <future>

#include "devnet/layout.hpp"
#include "process/cluster.hpp"

namespace sunbook::test {

class ChainProgram : public Cluster {
 protected:
  // The words are split at spaces, and `--dir` is added.
  [[nodiscard]] Command on_devnet(std::string_view words) const;
  // Expects success, and returns the report.
  Json run(std::string_view words);
  [[nodiscard]] std::string path(std::string_view name) const { return scratch.path() / name; }

  NodeClient& venue() { return running->venue(); }
  [[nodiscard]] Url url(NodeId node) const { return Url::parse(config(node).http.text()).value(); }
  [[nodiscard]] SigningKey key_of(NodeId node) const;
  // Of the first voter.
  HttpResponse ask(const std::string& target, const std::optional<Bytes>& posted = {});

  Command signing(const std::string& proposal, u8 seat);
  // Returns its file.
  std::string propose(const std::string& motion);
  // With four signatures.
  void pass(const std::string& motion);

 private:
  u32 proposals_ = 0;
};

Command split(std::string_view words);

// An HTTP server of the test's own, on loopback.
class Stand {
 public:
  explicit Stand(std::function<HttpResponse(const HttpRequest&)> answer);
  ~Stand() { server_->stop(); }
  Stand(const Stand&) = delete;
  Stand& operator=(const Stand&) = delete;

  [[nodiscard]] std::string url() const { return "http://" + address_.text(); }

 private:
  Address address_;
  std::optional<HttpServer> server_;
  std::future<void> thread_;
};

// Passes on a node's answers, after `alter` has had them.
struct LyingNode : Stand {
  LyingNode(const Url& honest, std::function<void(const std::string& target, std::string& body)> alter);
};

}  // namespace sunbook::test
