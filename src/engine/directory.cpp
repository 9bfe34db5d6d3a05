#include "engine/directory.hpp"

namespace sunbook {

Reason Directory::authorize(const Transaction& transaction) const {
  if (transaction.body.signer != admin) return Reason::not_allowed;
  return check_envelope(venue_, transaction, whole_venue, venue_.genesis().admin_key, row_.admin_nonce);
}

std::optional<Outcome> Directory::apply(const Transaction& transaction) {
  if (authorize(transaction) != Reason::ok) return std::nullopt;
  ++row_.admin_nonce;
  const auto* account = std::get_if<CreateAccount>(&transaction.body.action);
  return account != nullptr ? std::optional(create(*account)) : std::nullopt;
}

Outcome Directory::create(const CreateAccount& account) {
  if (!account.name.valid()) return {Reason::bad_value};
  if (ids_.contains(account.name)) return {Reason::name_taken};
  if (accounts_.size() == venue_.limits().accounts) return {Reason::accounts_full};
  const AccountId id{static_cast<u32>(accounts_.size() + 1)};
  accounts_.push_back({.id = id, .name = account.name, .owner = account.owner});
  ids_.emplace(account.name, id);
  return {.created = id.value};
}

const NameRow* Directory::find(const Name& name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? nullptr : find(found->second);
}

const NameRow* Directory::find(AccountId id) const {
  return id.value - 1 < accounts_.size() ? &accounts_[id.value - 1] : nullptr;
}

void Directory::for_each_row(const RowVisitor& visit) const {
  visit(row_);
  for (const NameRow& account : accounts_) visit(account);
}

Result<> Directory::restore(const NameRow& row) {
  const Outcome outcome = create({.name = row.name, .owner = row.owner});
  if (outcome.reason != Reason::ok || outcome.created != row.id.value)
    return refuse("an account is out of place");
  return {};
}

void Directory::fold_changes(StateRoot& root) {
  root.update<DirectoryRow>(0, row_);
  for (; folded_ < accounts_.size(); ++folded_) root.update<NameRow>(folded_, accounts_[folded_]);
}

}  // namespace sunbook
