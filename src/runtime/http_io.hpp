// HTTP over real sockets.
#pragma once

#include <expected>
#include <memory>
#include <optional>

#include "core/address.hpp"
#include "core/time.hpp"
#include "node/http.hpp"

namespace sunbook {

// Takes up to 256 connections, each with requests of up to 256 KiB that arrive within 10 seconds.
class HttpServer {
 public:
  using Handler = std::function<void(HttpRequest, HttpReply)>;

  // Throws Failure if it cannot listen.
  explicit HttpServer(const Address& address);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  // How large a request for that target may now be, if larger than usual, or 0. One such is read at a time.
  using Exempt = std::function<size_t(std::string_view target)>;

  // Until `stop` is called, from any thread.
  void run(Handler handler, Exempt exempt = {});
  void stop();

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

// "http://host:port", or "https://host" with or without a port
struct Url {
  std::string host;
  std::string port;
  bool tls = false;

  static std::optional<Url> parse(std::string_view text);
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string text() const;
};

// `headers` are whole lines. The error says why no answer came.
std::expected<HttpResponse, std::string> http_call(const Url& url, const HttpRequest& request,
                                                   Duration timeout, std::string_view headers = {});

}  // namespace sunbook
