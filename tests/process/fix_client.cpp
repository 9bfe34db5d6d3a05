#include "process/fix_client.hpp"

#include <fmt/format.h>
#include <quickfix/Application.h>
#include <quickfix/FileStore.h>
#include <quickfix/Session.h>
#include <quickfix/SocketInitiator.h>

#include <sstream>

namespace sunbook::test {
namespace {

FIX::SessionSettings settings_for(const Address& gateway, const std::string& key) {
  std::istringstream text(fmt::format(
      "[SESSION]\nConnectionType=initiator\nBeginString=FIX.4.4\nSenderCompID={}\nTargetCompID=SUNBOOK\n"
      "SocketConnectHost={}\nSocketConnectPort={}\nHeartBtInt=30\nNonStopSession=Y\n"
      "DataDictionary=" SUNBOOK_TOOLS "/share/quickfix/FIX44.xml\n[DEFAULT]\nReconnectInterval=1\n",
      key, gateway.host(), gateway.port));
  return {text};
}

}  // namespace

struct FixClient::Inside final : FIX::NullApplication {
  Inside(FixClient& its_owner, const FIX::SessionSettings& settings, const std::filesystem::path& directory,
         Fields its_logon)
      : owner(its_owner),
        logon(std::move(its_logon)),
        store(directory),
        initiator(*this, store, settings),
        session(*initiator.getSession(*settings.getSessions().begin())) {}

  void toAdmin(FIX::Message& message, const FIX::SessionID& /*id*/) override {
    const std::string type = message.getHeader().getField(FIX::FIELD::MsgType);
    if (type == FIX::MsgType_Reject) owner.rejected.push_back(message.toString());
    if (type != FIX::MsgType_Logon) return;
    for (const auto& [tag, value] : logon) message.setField(tag, value);
  }
  void fromAdmin(const FIX::Message& message, const FIX::SessionID& id) override {
    if (message.isSetField(FIX::FIELD::Text)) fromApp(message, id);
  }
  void fromApp(const FIX::Message& message, const FIX::SessionID& /*id*/) override {
    Fields& fields = owner.got.emplace_back();
    fields[FIX::FIELD::MsgType] = message.getHeader().getField(FIX::FIELD::MsgType);
    for (const FIX::FieldBase& field : message) fields[field.getTag()] = field.getString();
  }

  FixClient& owner;
  Fields logon;
  FIX::FileStoreFactory store;
  FIX::SocketInitiator initiator;
  FIX::Session& session;
};

FixClient::FixClient(const Address& gateway, const ApiCredentials& key,
                     const std::filesystem::path& directory, const Fields& logon)
    : inside_(std::make_unique<Inside>(*this, settings_for(gateway, key.key), directory, logon)) {
  inside_->logon[FIX::FIELD::Password] = key.secret;
}

FixClient::~FixClient() {
  inside_->session.disconnect();
  inside_->initiator.poll();
  inside_->initiator.stop(true);
}

void FixClient::poll() { inside_->initiator.poll(); }

bool FixClient::logged_on() const { return inside_->session.isLoggedOn(); }

void FixClient::send(const std::string& type, const Fields& fields) {
  FIX::Message message;
  message.getHeader().setField(FIX::FIELD::MsgType, type);
  if (std::string_view("DFGq").contains(type)) message.setField(FIX::TransactTime(FIX::UtcTimeStamp::now()));
  for (const auto& [tag, value] : fields) message.setField(tag, value);
  inside_->session.send(message);
}

}  // namespace sunbook::test
