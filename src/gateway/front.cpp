#include "gateway/front.hpp"

#include "gateway/assets.hpp"
#include "gateway/spot_views.hpp"

namespace sunbook {
namespace {

constexpr std::string_view api_headers = "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n";
constexpr std::string_view busy_headers =
    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nRetry-After: 1\r\n";
// The chart writes its own styles into the page.
constexpr std::string_view page_headers =
    "Content-Security-Policy: default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'\r\nReferrer-Policy: no-referrer\r\nX-Content-Type-Options: "
    "nosniff\r\nCache-Control: no-cache\r\n";

struct Asset {
  std::string_view path;
  std::string_view type;
  std::string_view (*content)();
};

constexpr std::array<Asset, 4> assets{{{"/", "text/html; charset=utf-8", console_page},
                                       {"/console.js", "text/javascript; charset=utf-8", console_script},
                                       {"/console.css", "text/css; charset=utf-8", console_style},
                                       {"/fix44.xml", "application/xml", fix_dictionary}}};

// What a trader's tools and the console need of a node.
constexpr std::array<std::string_view, 14> node_routes{
    "/v1/status", "/v1/venue",    "/v1/schedule",  "/v1/handoffs",     "/v1/assets",
    "/v1/books",  "/v1/accounts", "/v1/statement", "/v1/transactions", "/v1/chain",
    "/v1/items",  "/v1/proofs",   "/v1/commit",    "/v1/bridge"};

WebResponse response_of(const ApiResult& result) {
  if (result) return {{.body = *result}, api_headers};
  const u32 status = result.error().status;
  return {{.status = status, .body = to_text(error_view(result.error()))},
          status == 429 || status == 503 ? busy_headers : api_headers};
}

std::pair<std::string_view, std::string_view> split_target(std::string_view target) {
  const size_t mark = std::min(target.find('?'), target.size());
  return {target.substr(0, mark), target.substr(std::min(mark + 1, target.size()))};
}

ApiError no_such_route() { return {-1020, "This operation is not supported.", 404}; }

std::vector<std::string> streams_in(std::string_view list) {
  return list | std::views::split('/') | std::ranges::to<std::vector<std::string>>();
}

}  // namespace

void Front::add(const Chronicle& chronicle) {
  streams_.add(chronicle);
  socket_api_.add(chronicle);
  feed_.add(chronicle);
}

WebResponse Front::refusal(u32 status, std::string_view why) {
  return response_of(std::unexpected(ApiError(status == 429 ? -1003 : -1000, std::string(why), status)));
}

void Front::serve(WebRequest request, WebReply reply) {
  constexpr std::string_view api = "/api/v3/";
  const auto [path, query] = split_target(request.target);
  try {
    if (path.starts_with(api)) return serve_api(path.substr(api.size()), query, request, reply);
    // A transaction costs a signature check.
    services_.guard.charge(request.peer, 5 + static_cast<u32>(request.body.size() / 256));
    if (const auto asset = std::ranges::find(assets, path, &Asset::path); asset != assets.end())
      return reply({{.body = std::string(asset->content()), .type = std::string(asset->type)}, page_headers});
    if (!services_.ready) throw ApiError::catching_up();
    if (path == "/v1/gateway") return reply(response_of(to_text({{"group", services_.config.group.value}})));
    if (path == "/v1/keys" && request.method == "POST") return reply(add_key(request));
    if (!std::ranges::contains(node_routes, path.substr(0, path.find('/', 4)))) throw no_such_route();
    // The reply may be dropped on the node's thread, so it stays on this one.
    const u64 number = ++asked_;
    waiting_[number] = std::move(reply);
    node_(std::move(request), [this, number](HttpResponse response) {
      services_.loop.post([this, number, response = std::move(response)] {
        waiting_.extract(number).mapped()({response, api_headers});
      });
    });
  } catch (const ApiError& error) {
    reply(response_of(std::unexpected(error)));
  }
}

void Front::serve_api(std::string_view name, std::string_view query, const WebRequest& request,
                      const WebReply& reply) {
  const auto kind = std::ranges::find_if(
      api_calls(), [&](const ApiCall& one) { return one.path == name && one.method == request.method; });
  if (kind == api_calls().end()) {
    services_.guard.charge(request.peer);
    throw no_such_route();
  }
  Call call{.services = services_, .reply = [reply](const ApiResult& result) { reply(response_of(result)); }};
  call.params.add_form(query);
  call.params.add_form(request.body);
  run_call(*kind, std::move(call), request.api_key, request.peer);
}

// To know a session's secret is to have the right to hand it over.
WebResponse Front::add_key(const WebRequest& request) {
  Params params;
  params.add_form(request.body);
  const auto session = params.number("session", 1, ~u32{0});
  const auto secret = array_from_hex<Secret>(params.required("secret"));
  if (!session || !secret) throw Params::missing(session ? "secret" : "session");
  const bool read_only = params.choice("readOnly", std::array<std::string_view, 2>{"false", "true"}) == 1;
  params.finish();
  return response_of(
      to_text({{"apiKey", services_.broker.add_key({static_cast<u32>(*session)}, *secret, read_only).name}}));
}

std::optional<WebResponse> Front::upgrade(const WebRequest& request,
                                          const std::function<WebSocketPtr()>& accept) {
  const auto [path, query] = split_target(request.target);
  try {
    services_.guard.charge(request.peer);
    if (!services_.ready) throw ApiError::catching_up();
    Params params;
    params.add_form(query);
    open_socket(path, params, request, accept);
    return std::nullopt;
  } catch (const ApiError& error) {
    return response_of(std::unexpected(error));
  }
}

void Front::open_socket(std::string_view path, Params& params, const WebRequest& request,
                        const std::function<WebSocketPtr()>& accept) {
  if (path == "/ws-api/v3") return socket_api_.open(accept());
  if (path == "/stream") return streams_.open(streams_in(params.text("streams").value_or("")), true, accept);
  if (path == "/ws" || path.starts_with("/ws/")) {
    // Some clients number their connections.
    const std::string list = percent_decode(path.substr(std::min<size_t>(4, path.size())));
    return streams_.open(streams_in(list.contains('@') ? list : ""), false, accept);
  }
  if (path != "/feed/v1") throw no_such_route();
  const u64 stream = params.number("stream").value_or(0);
  const u64 from = params.number("from").value_or(0);
  services_.guard.charge(request.peer,
                         10 + (feed_.can_resume(stream, from)
                                   ? 0
                                   : static_cast<u32>(services_.mirror.books().order_count() / 1000)));
  feed_.open(accept(), stream, from);
}

}  // namespace sunbook
