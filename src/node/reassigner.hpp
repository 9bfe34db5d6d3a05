#pragma once

#include <map>
#include <set>
#include "node/http.hpp"
#include "protocol/reassign.hpp"

namespace sunbook {

// The admin's side of a reassignment, over the nodes' HTTP interfaces. It is safe to run again at any point.
class Reassigner {
 public:
  struct Ports {
    size_t nodes;
    // The error says why no answer came.
    std::function<std::expected<HttpResponse, std::string>(size_t node, const HttpRequest&)> call;
    std::function<Time()> now;
  };

  struct Done {
    Epoch epoch;
    HomeId home;
    size_t blocks_carried{};
    size_t nodes_told{};
  };

  // The admin's key, or a chain's motion.
  using Authority = std::variant<SigningKey, chain::Govern>;

  Reassigner(const Venue& venue, Authority authority, Ports ports)
      : venue_(venue), authority_(std::move(authority)), ports_(std::move(ports)) {}

  // Gives up that epoch, and has that home run the next. Throws Failure, with the nodes' reasons.
  Done run(Epoch abandoned, HomeId home);

 private:
  using Answers = std::map<NodeId, FenceAnswer>;

  // A record that could be signed, with what proves its heads.
  struct Choice {
    Reassignment record;
    std::vector<Decision> proofs;
    Chain blocks;
  };

  ReassignDraft fetch_draft(Epoch abandoned, HomeId home);
  std::optional<Bytes> send(size_t node, FenceOrder order);
  Answers order(const FenceOrder& order);
  [[nodiscard]] std::vector<Choice> choices(const ReassignDraft& draft, const Answers& fenced) const;
  [[nodiscard]] std::string describe(const Answers& answers) const;
  Attested<Reassignment> sign(const ReassignDraft& draft, const Answers& fenced, Chain& carried);
  Done deliver(const Detour& detour);
  std::optional<Bytes> ask(size_t node, const HttpRequest& request);
  [[noreturn]] void fail(std::string_view what) const;

  const Venue& venue_;
  Authority authority_;
  Ports ports_;
  std::set<std::string> reasons_;
};

}  // namespace sunbook
