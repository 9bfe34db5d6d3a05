#include "runtime/quic_exchange.hpp"

#include <sys/eventfd.h>

#include <mutex>

#include "core/codec.hpp"

namespace sunbook::quic {
namespace {

// A response this short is sent however full the server is, since its request may have taken effect.
constexpr size_t short_response = 1024;

HttpResponse refusal(u32 status, const std::string& why) {
  return {.status = status, .body = R"({"error":")" + why + R"("})"};
}

HttpResponse busy() { return refusal(503, "the server is busy"); }

}  // namespace

struct Exchange::Mailbox {
  std::mutex mutex;
  std::optional<HttpResponse> response;
};

Exchange::Exchange(Ssl stream, Service& service, Time now)
    : stream_(std::move(stream)),
      service_(service),
      deadline_(now + service.limits.patience),
      admitted_(service.requests < service.limits.requests) {
  if (admitted_) {
    ++service_.requests;
  } else {
    answer(busy(), now);
  }
}

Exchange::~Exchange() {
  hold(0);
  if (admitted_) --service_.requests;
}

bool Exchange::advance(Time now) {
  // A refused request is still read to its end, or its bytes would use up the connection's credit for good.
  if (in_ == Flow::open) {
    in_ = read(stream_.get(), [&](ByteView piece) { take(piece, now); });
    if (in_ == Flow::finished && !answered()) hand_over(now);
  }
  if (in_ == Flow::broken && !answered()) return false;

  if (const auto response = collect()) {
    if (response->body.size() > short_response && !fits(response->body.size())) return false;
    answer(*response, now);
  }
  if (now >= deadline_) {
    if (answered()) {
      // Otherwise OpenSSL would keep the response for as long as the connection lasts.
      SSL_stream_reset(stream_.get(), nullptr, 0);
      return false;
    }
    answer(mailbox_ ? refusal(504, "no answer came in time") : refusal(408, "the request came too slowly"),
           now);
    in_ = Flow::broken;
  }
  return !answered() || send() || in_ == Flow::open;
}

bool Exchange::fits(size_t bytes) const { return service_.bytes - held_ + bytes <= service_.limits.bytes; }

void Exchange::hold(size_t bytes) { service_.bytes += bytes - std::exchange(held_, bytes); }

void Exchange::take(ByteView piece, Time now) {
  if (answered()) return;
  const size_t size = request_.size() + piece.size();
  if (size > max_quic_request) return answer(refusal(413, "the body is larger than 256 KiB"), now);
  if (!fits(size)) return answer(busy(), now);
  hold(size);
  request_.insert(request_.end(), piece.begin(), piece.end());
}

void Exchange::hand_over(Time now) {
  deadline_ = now + service_.limits.reply_patience;
  mailbox_ = std::make_shared<Mailbox>();
  service_.handler(std::move(request_), [address = std::weak_ptr(mailbox_),
                                         bell = std::weak_ptr(service_.bell)](HttpResponse response) {
    if (const auto mailbox = address.lock()) {
      const std::scoped_lock lock(mailbox->mutex);
      mailbox->response = std::move(response);
    }
    if (const auto descriptor = bell.lock()) eventfd_write(descriptor->get(), 1);
  });
}

std::optional<HttpResponse> Exchange::collect() {
  if (!mailbox_) return std::nullopt;
  const std::scoped_lock lock(mailbox_->mutex);
  return std::move(mailbox_->response);
}

void Exchange::answer(const HttpResponse& response, Time now) {
  request_ = Bytes();
  mailbox_.reset();
  response_ = encode(static_cast<u16>(response.status));
  response_.insert(response_.end(), response.body.begin(), response.body.end());
  unsent_ = response_;
  hold(response.body.size());
  deadline_ = now + service_.limits.patience;
}

// False once the client has acknowledged all of the response, or declined it.
bool Exchange::send() {
  if (out_ == Flow::open) out_ = write(stream_.get(), unsent_);
  if (out_ != Flow::finished) return out_ == Flow::open;
  u64 unacknowledged = 0;
  return SSL_get_stream_write_buf_used(stream_.get(), &unacknowledged) == 1 && unacknowledged > 0;
}

}  // namespace sunbook::quic
