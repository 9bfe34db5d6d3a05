// TCP connections, with or without TLS, on a loop.
#pragma once

#include <filesystem>
#include <map>

#include "core/address.hpp"
#include "core/interface.hpp"
#include "runtime/http_io.hpp"
#include "runtime/loop.hpp"

namespace sunbook {

class Link : public Interface {
 public:
  class Reader : public Interface {
   public:
    virtual void on_bytes(std::string_view bytes) = 0;
    // Once, and never from within a call to the link.
    virtual void on_close(const std::string& /*why*/) {}
    // In place of that, when the loop goes away: let go of whatever keeps this alive.
    virtual void on_abandon() {}
  };

  static constexpr size_t usual_allowance = size_t{8} << 20U;

  // The link keeps the reader until it closes, or is given another.
  virtual void read_with(std::shared_ptr<Reader> reader) = 0;
  virtual void pause(bool paused) = 0;
  // It never blocks. A peer that leaves more than the allowance unread is dropped.
  virtual void send(std::string_view bytes) = 0;
  virtual void allow(size_t bytes) = 0;
  // Sends what it was given, and closes.
  virtual void finish() = 0;
  virtual void abort(const std::string& why) = 0;
  // It is aborted at that time, unless this is called again.
  virtual void expire_at(Time time) = 0;
  // Without the port.
  [[nodiscard]] virtual const std::string& peer() const = 0;
};

using LinkPtr = std::shared_ptr<Link>;

// A failure to connect, or a certificate that is not trusted for that host, closes the link.
LinkPtr connect_link(Loop& loop, const Url& url);

// Accepts connections on any number of ports, within one set of limits.
class Doorway {
 public:
  struct Options {
    std::filesystem::path certificate;  // empty for no TLS
    std::filesystem::path private_key;
    u32 connections{};
    u32 connections_per_address{};
  };
  // A link that is not admitted is over a limit, and only there to be told so.
  using Greet = std::function<void(const LinkPtr& link, bool admitted)>;

  // Throws InputError for a certificate or a key that cannot be used.
  Doorway(Loop& loop, const Options& options);
  ~Doorway();
  Doorway(const Doorway&) = delete;
  Doorway& operator=(const Doorway&) = delete;

  // Throws Failure if it cannot.
  void listen(const Address& address, Greet greet);

 private:
  struct Inside;
  std::shared_ptr<Inside> inside_;
};

}  // namespace sunbook
