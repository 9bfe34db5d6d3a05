#pragma once

#include "gateway/feed_server.hpp"
#include "gateway/market_streams.hpp"
#include "gateway/socket_api.hpp"
#include "runtime/web_server.hpp"

namespace sunbook {

// Routes all that comes to the gateway's HTTP port.
class Front final : public WebService {
 public:
  // Asks the node of this process, and replies on any thread.
  using NodeCall = std::function<void(HttpRequest, HttpReply)>;

  Front(Services& services, NodeCall node) : services_(services), node_(std::move(node)) {}

  // After the broker has it.
  void add(const Chronicle& chronicle);

  void serve(WebRequest request, WebReply reply) override;
  std::optional<WebResponse> upgrade(const WebRequest& request,
                                     const std::function<WebSocketPtr()>& accept) override;
  WebResponse refusal(u32 status, std::string_view why) override;

 private:
  void serve_api(std::string_view name, std::string_view query, const WebRequest& request,
                 const WebReply& reply);
  WebResponse add_key(const WebRequest& request);
  void open_socket(std::string_view path, Params& params, const WebRequest& request,
                   const std::function<WebSocketPtr()>& accept);

  Services& services_;
  NodeCall node_;
  std::map<u64, WebReply> waiting_;  // for the node
  u64 asked_ = 0;
  MarketStreams streams_{services_};
  SocketApi socket_api_{services_};
  FeedServer feed_{services_.mirror};
};

}  // namespace sunbook
