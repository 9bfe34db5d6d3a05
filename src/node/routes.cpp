#include <fmt/format.h>

#include "node/chain_routes.hpp"
#include "node/metrics.hpp"
#include "node/sumeragi_routes.hpp"

namespace sunbook {
namespace {

constexpr size_t most_transactions = 256;
constexpr u64 most_nonces_ahead = 4 * most_transactions;
constexpr Duration query_lifetime = seconds(60);

// Runs on the state part's thread.
class Routes {
 public:
  Routes(Node& node, GroupId group, Time now)
      : node_(node),
        venue_(node.shared().membership.venue),
        replica_(node.state().replica()),
        group_(group),
        state_(replica_.of(group).state()),
        now_(now) {}

  HttpResponse get(std::string_view path) {
    if (path == "/v1/venue") return answer(venue_view(node_.shared().membership, replica_, group_));
    if (path == "/v1/schedule") return answer(schedule_view(venue_, replica_.tip()));
    if (path == "/v1/handoffs") return answer(handoffs_view(venue_, replica_));
    if (path == "/v1/assets") return answer(assets_view(state_));
    if (path == "/v1/books") return answer(books_view(state_));
    if (const auto id = after(path, "/v1/books/")) return book(*id);
    if (const auto name = after(path, "/v1/accounts/")) return account(percent_decode(*name));
    if (const auto id = after(path, "/v1/transactions/")) return receipt(*id);
    return error(404, "no such route");
  }

  HttpResponse post(std::string_view path, ByteView body) {
    if (path == "/v1/transactions") return transactions(body);
    if (path == "/v1/statement") return statement(body);
    return error(404, "no such route");
  }

 private:
  HttpResponse book(std::string_view text) {
    const BookId id{number_from<u16>(text).value_or(0)};
    return state_.has_book(id) ? answer(book_view(venue_, replica_, group_, id)) : error(404, "no such book");
  }

  HttpResponse account(std::string_view text) {
    const auto name = Name::from(text);
    const NameRow* found = name ? replica_.directory().find(*name) : nullptr;
    return found != nullptr ? answer(account_view(replica_, group_, *found)) : error(404, "no such account");
  }

  [[nodiscard]] bool may_see(const NameRow& account, const SignedQuery& request) const {
    const auto is_by = [&](const PublicKey& key) {
      return venue_.verify(key, request.query, request.signature);
    };
    if (replica_.chain() == nullptr) return is_by(account.owner) || is_by(venue_.genesis().admin_key);
    const auto owner = replica_.chain()->state().credential(chain::Signer::of(account.id));
    const auto address = owner ? chain::evm_owner(owner->key) : std::nullopt;
    if (!address) return owner && is_by(owner->key);
    // A query has no room for an Ethereum signature's v.
    return std::ranges::any_of(std::array<u8, 2>{27, 28}, [&](u8 v) {
      return evm_recover(venue_.digest(request.query), {.rs = request.signature, .v = v}) == address;
    });
  }

  HttpResponse statement(ByteView body) {
    const auto request = decode<SignedQuery>(body);
    if (!request) return error(400, "the body is not a signed query");
    const StatementQuery& query = request->query;
    const NameRow* found = replica_.directory().find(query.account);
    if (found == nullptr) return error(404, "no such account");
    if (time_between(now_, query.time) > query_lifetime) {
      return error(403, "the query's time is more than a minute from this node's");
    }
    if (!may_see(*found, *request)) {
      return error(403, "the query is signed by neither the account's owner nor the admin");
    }
    return answer(statement_view(replica_, group_, *found));
  }

  [[nodiscard]] std::optional<Json> final_view(const Hash& id) const {
    const auto outcome = replica_.receipts().find(id);
    if (!outcome) return std::nullopt;
    return Json{{"id", to_hex(id)},
                {"status", "final"},
                {"reason", reason_text(outcome->reason)},
                {"created", outcome->created}};
  }

  HttpResponse receipt(std::string_view text) {
    const auto id = array_from_hex<Hash>(text);
    const auto view = id ? final_view(*id) : std::nullopt;
    return view ? answer(*view) : error(404, "no recent final transaction has that id");
  }

  // For a transaction without a receipt. "refused" is a promise that it never took effect, and never will.
  [[nodiscard]] Screening screen(const Transaction& transaction) const {
    const TransactionBody& body = transaction.body;
    const GroupId group = body.group;
    if (group != whole_venue && group.value >= venue_.genesis().group_count)
      return {.status = "refused", .reason = Reason::bad_envelope};
    const EngineState& state = group == whole_venue ? state_ : replica_.of(group).state();
    PublicKey key = venue_.genesis().admin_key;
    u64 last_nonce = group == whole_venue ? replica_.directory().admin_nonce() : state.group.admin_nonce;
    if (body.signer != admin) {
      const NameRow* account = replica_.directory().find(body.signer);
      if (account == nullptr) return {.status = "unknown", .reason = Reason::unknown_account};
      if (group == whole_venue) return {.status = "refused", .reason = Reason::not_allowed};
      key = account->owner;
      last_nonce = state.account(body.signer).row.nonce;
    }
    if (body.nonce <= last_nonce) {
      return {.status = replica_.receipts().covers(body.turn()) ? "refused" : "unknown",
              .reason = Reason::bad_nonce};
    }
    // Those before it may be on their way, or this node may be behind.
    if (body.nonce > last_nonce + most_nonces_ahead) return {.status = "pending"};
    const Reason reason = check_envelope(venue_, transaction, group, key, body.nonce - 1);
    return {.status = reason == Reason::ok ? "pending" : "refused",
            .reason = reason,
            .forward = reason == Reason::ok};
  }

  HttpResponse transactions(ByteView body) {
    const auto posted = decode<std::vector<Transaction>>(body);
    if (!posted) return error(400, "the body is not a list of transactions");
    if (posted->size() > most_transactions) return error(413, "at most 256 transactions at a time");
    Json results = Json::array();
    std::vector<Transaction> pending;
    for (const Transaction& transaction : *posted) {
      const Hash id = venue_.digest(transaction.body);
      if (const auto view = final_view(id)) {
        results.push_back(*view);
        continue;
      }
      const Screening verdict = screen(transaction);
      // Ends the request, so that someone without a key can cost the node only one check for each.
      if (verdict.reason == Reason::bad_signature)
        return error(403, "transaction " + to_hex(id) + " has a bad signature");
      results.push_back(verdict.view(id));
      if (verdict.forward) pending.push_back(transaction);
    }
    node_.shared().log([pending = std::move(pending)](LogPart& log, Time) {
      for (const Transaction& transaction : pending) log.forward(transaction);
    });
    return answer(results);
  }

  Node& node_;
  const Venue& venue_;
  const Replica& replica_;
  GroupId group_;
  const EngineState& state_;
  Time now_;
};

template <class T>
HttpResponse encoded(const Result<T>& result) {
  return result ? binary(encode(*result)) : error(409, result.error());
}

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function's heap
void serve_metrics(Node& node, HttpReply reply) {
  Shared& shared = node.shared();
  shared.state([&shared, reply = std::move(reply)](StatePart& state, Time) {
    const ChainReplica* chain = state.replica().chain();
    shared.log([&shared, reply,
                chained = chain != nullptr ? std::optional(ChainReport::of(chain->state())) : std::nullopt](
                   LogPart& log, Time now) mutable {
      if (log.tribunal() != nullptr) chained->gauges.mempool_items = log.tribunal()->mempool.size();
      collect_report(shared,
                     [&shared, reply, chained, voting = log.sumeragi_report(now)](const NodeReport& report) {
                       reply({.body = metrics_text(shared.membership.venue, report, chained, voting),
                              .type = "text/plain; version=0.0.4"});
                     });
    });
  });
}

// These must work on a node that is cut off from the others. Only what is signed reaches the log part's
// thread.
void serve_order(Node& node, ByteView body, HttpReply reply) {
  node.shared().state(
      [&node, order = decode<SignedFenceOrder>(body), reply = std::move(reply)](StatePart& state, Time now) {
        if (!order) return reply(error(400, "the body is not a fence order"));
        const Venue& venue = node.shared().membership.venue;
        const ChainReplica* chain = state.replica().chain();
        if (const auto checked = chain != nullptr ? check_mandate(venue, chain->state(), *order)
                                                  : check_authority(venue, *order, now);
            !checked)
          return reply(error(403, checked.error()));
        node.shared().log([wish = order->order, reply](LogPart& log, Time then) {
          reply(wish.step == FenceStep::draft ? encoded(log.duties().draft(wish.record.next.home))
                                              : encoded(log.duties().obey(wish, then)));
        });
      });
}

void serve_detour(Node& node, ByteView body, HttpReply reply) {
  auto detour = decode<Detour>(body);
  if (!detour) return reply(error(400, "the body is not a reassignment"));
  node.shared().log([detour = std::move(*detour), reply = std::move(reply)](LogPart& log, Time) {
    const auto adopted = log.duties().reassign(detour);
    reply(adopted ? answer({{"status", "adopted"}}) : error(409, adopted.error()));
  });
}

}  // namespace

void serve_http(Node& node, HttpRequest request, HttpReply reply) {
  const std::string path(path_of(request.target));
  const NodeConfig& config = node.shared().config;
  const Venue& venue = node.shared().membership.venue;
  if (request.method != "GET" && request.method != "POST") {
    reply(error(405, "only GET and POST are served"));
  } else if (request.method == "GET" && path == "/metrics") {
    serve_metrics(node, std::move(reply));
  } else if (request.method == "GET" && path == "/v1/status") {
    collect_report(node.shared(), [&config, &venue, reply = std::move(reply)](const NodeReport& report) {
      reply(answer(status_view(config, venue, report)));
    });
  } else if (request.method == "GET" && path.starts_with("/v1/log") && venue.genesis().chain) {
    serve_log(node, std::move(request.target), std::move(reply));
  } else if (path == "/v1/configuration" || path.starts_with("/v1/sumeragi/")) {
    serve_sumeragi(node, std::move(request), std::move(reply));
  } else if (request.method == "POST" && path == "/v1/reassignment/order") {
    serve_order(node, bytes_of(request.body), std::move(reply));
  } else if (request.method == "POST" && path == "/v1/reassignment/adopt") {
    serve_detour(node, bytes_of(request.body), std::move(reply));
  } else if (!node.shared().current) {
    reply(error(503, "this node is catching up with the others"));
  } else if (const auto group = query_number(request.target, "group", 0, venue.genesis().group_count - 1U);
             !group) {
    reply(error(400, fmt::format("group must be from 0 to {}", venue.genesis().group_count - 1)));
  } else {
    node.shared().state(
        [&node, path, group, request = std::move(request), reply = std::move(reply)](StatePart&, Time now) {
          if (node.state().replica().chain() != nullptr && serve_chain(node, request, reply, now)) return;
          Routes routes(node, {static_cast<u16>(*group)}, now);
          reply(request.method == "POST" ? routes.post(path, bytes_of(request.body)) : routes.get(path));
        });
  }
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace sunbook
