#include "process/chain_program.hpp"

#include <fmt/format.h>
#include "node/venue_files.hpp"
#include "runtime/udp.hpp"

namespace sunbook::test {

Command split(std::string_view words) { return std::ranges::to<Command>(words | std::views::split(' ')); }

Command ChainProgram::on_devnet(std::string_view words) const {
  Command command = split(words);
  command.append_range(Command{"--dir", dir});
  return command;
}

nlohmann::ordered_json ChainProgram::run(std::string_view words) {
  return Json::parse(succeed(on_devnet(std::string(words) + " --json")));
}

SigningKey ChainProgram::key_of(NodeId node) const {
  return NodeKeys::from(read_secret(config(node).key_file, config(node).passphrase_file)).signing;
}

HttpResponse ChainProgram::ask(const std::string& target, const std::optional<Bytes>& posted) {
  const HttpRequest request{.method = posted ? "POST" : "GET",
                            .target = target,
                            .body = posted ? std::string(text_of(*posted)) : ""};
  HttpResponse response;
  await(target, [&] {
    return (response = http_call(url(voters().front()), request, seconds(30)).value()).status != 503;
  });
  return response;
}

Stand::Stand(std::function<HttpResponse(const HttpRequest&)> answer) {
  // A port that is free for UDP may still be taken for TCP.
  eventually([&] {
    try {
      server_.emplace(address_ = UdpSocket(Address::loopback(0)).address());
    } catch (const Failure&) {
      return false;
    }
    return true;
  });
  thread_ = std::async(std::launch::async, [this, answer = std::move(answer)] {
    server_->run([&](const HttpRequest& request, const HttpReply& reply) { reply(answer(request)); });
  });
}

LyingNode::LyingNode(const Url& honest,
                     std::function<void(const std::string& target, std::string& body)> alter)
    : Stand([honest, alter = std::move(alter)](const HttpRequest& request) {
        HttpResponse response = http_call(honest, request, seconds(10)).value_or(HttpResponse{.status = 503});
        if (response.status == 200) alter(request.target, response.body);
        return response;
      }) {}

Command ChainProgram::signing(const std::string& proposal, u8 seat) {
  return {"admin",
          "sign",
          proposal,
          "--key",
          running->layout().operator_key_file({seat}),
          "--passphrase-file",
          running->layout().passphrase_file()};
}

std::string ChainProgram::propose(const std::string& motion) {
  const std::string proposal = path(std::to_string(++proposals_));
  run(fmt::format("admin propose {} --out {}", motion, proposal));
  return proposal;
}

void ChainProgram::pass(const std::string& motion) {
  const std::string proposal = propose(motion);
  for (u8 seat = 0; seat < 4; ++seat) succeed(signing(proposal, seat));
  run("admin submit --account operator-0 " + proposal);
}

}  // namespace sunbook::test
