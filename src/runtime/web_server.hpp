// HTTP/1.1 for the public, on a link. Requests may be pipelined, and are answered in order.
#pragma once

#include "runtime/web_socket.hpp"

namespace sunbook {

inline constexpr size_t largest_web_request = 16'384;  // its header, its body, or a WebSocket message

struct WebRequest : HttpRequest {
  std::string api_key;
  std::string peer;
};

struct WebResponse : HttpResponse {
  std::string_view headers;  // whole lines
};

// On the loop's thread, once.
using WebReply = std::function<void(const WebResponse&)>;

class WebService : public Interface {
 public:
  virtual void serve(WebRequest request, WebReply reply) = 0;
  // For a request to upgrade. It either refuses, or calls `accept`.
  virtual std::optional<WebResponse> upgrade(const WebRequest& request,
                                             const std::function<WebSocketPtr()>& accept) = 0;
  // The answer to what never became a request.
  virtual WebResponse refusal(u32 status, std::string_view why) = 0;
};

void serve_web(Loop& loop, const LinkPtr& link, bool admitted, WebService& service);

}  // namespace sunbook
