// QuickFIX's own initiator, with its stock dictionary and a file store.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "gateway/credentials.hpp"

namespace sunbook::test {

using Fields = std::map<int, std::string>;

class FixClient {
 public:
  // Another with the same directory goes on with its numbers.
  FixClient(const Address& gateway, const ApiCredentials& key, const std::filesystem::path& directory,
            const Fields& logon = {});
  // It leaves without a Logout.
  ~FixClient();
  FixClient(const FixClient&) = delete;
  FixClient& operator=(const FixClient&) = delete;

  // Does what is due.
  void poll();
  [[nodiscard]] bool logged_on() const;
  // It is stored, and so is sent sooner or later.
  void send(const std::string& type, const Fields& fields);

  std::vector<Fields> got;            // all but the session's routine messages, each with its type
  std::vector<std::string> rejected;  // by this side, as not FIX 4.4

 private:
  struct Inside;
  std::unique_ptr<Inside> inside_;
};

}  // namespace sunbook::test
