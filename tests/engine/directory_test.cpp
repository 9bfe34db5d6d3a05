#include "engine/directory.hpp"

#include <gtest/gtest.h>

#include "twins.hpp"

namespace sunbook::test {
namespace {

Name name(std::string_view text) { return Name::from(text).value(); }

Rows rows_of(const Directory& directory) {
  Rows rows;
  directory.for_each_row([&](const Row& row) { rows.push_back(row); });
  return rows;
}

// Has room for two accounts.
class DirectoryTest : public testing::Test {
 protected:
  [[nodiscard]] Transaction request(const Name& account) const {
    return make_transaction(venue, key_of(admin), admin, directory.admin_nonce() + 1,
                            CreateAccount{.name = account, .owner = {7}});
  }
  std::optional<Outcome> create(const Name& account) { return directory.apply(request(account)); }

  Venue venue = make_venue({.accounts = 2});
  Directory directory{venue};
};

TEST_F(DirectoryTest, NumbersAccountsFromOneAndFindsThem) {
  EXPECT_EQ(create(name("zoe")), Outcome{.created = 1});
  EXPECT_EQ(create(name("abe")), Outcome{.created = 2});
  ASSERT_NE(directory.find(name("abe")), nullptr);
  EXPECT_EQ(*directory.find(name("abe")), (NameRow{.id = {2}, .name = name("abe"), .owner = {7}}));
  EXPECT_EQ(directory.find(AccountId{2}), directory.find(name("abe")));
  EXPECT_EQ(directory.find(name("Abe")), nullptr);
  EXPECT_EQ(directory.find(AccountId{0}), nullptr);
  EXPECT_EQ(directory.find(AccountId{3}), nullptr);
}

TEST_F(DirectoryTest, RefusalsUseTheNonce) {
  create(name("a"));
  create(name(std::string(64, 'b')));
  EXPECT_EQ(create(Name{}), Outcome{Reason::bad_value});
  EXPECT_EQ(create(Name{{'a', '\t'}}), Outcome{Reason::bad_value});
  EXPECT_EQ(create(Name{{'a', '\0', 'b'}}), Outcome{Reason::bad_value});
  EXPECT_EQ(create(name("a")), Outcome{Reason::name_taken});
  EXPECT_EQ(create(name("c")), Outcome{Reason::accounts_full});
  EXPECT_EQ(directory.admin_nonce(), 7U);
  EXPECT_EQ(directory.accounts().size(), 2U);
}

TEST_F(DirectoryTest, UnauthorizedTransactionsDoNothing) {
  const Transaction used = request(name("a"));
  directory.apply(used);
  const Rows before = rows_of(directory);
  const CreateAccount action{.name = name("b")};
  Transaction misaddressed = make_transaction(venue, key_of(admin), admin, 2, HaltBook{});
  misaddressed.body.group = whole_venue;
  misaddressed.signature = venue.sign(key_of(admin), misaddressed.body);

  const std::vector<std::pair<Transaction, Reason>> cases{
      {used, Reason::bad_nonce},
      {make_transaction(venue, key_of(admin), admin, 3, action), Reason::bad_nonce},
      {make_transaction(venue, key_of({1}), admin, 2, action), Reason::bad_signature},
      {make_transaction(make_venue({.accounts = 3}), key_of(admin), admin, 2, action), Reason::bad_signature},
      {make_transaction(venue, key_of({1}), {1}, 2, action), Reason::not_allowed},
      {make_transaction(venue, key_of(admin), admin, 2, HaltBook{}), Reason::bad_envelope},
      {misaddressed, Reason::bad_envelope}};
  for (const auto& [transaction, reason] : cases) {
    EXPECT_EQ(directory.authorize(transaction), reason);
    EXPECT_EQ(directory.apply(transaction), std::nullopt);
  }
  EXPECT_TRUE(rows_of(directory) == before);
}

TEST_F(DirectoryTest, RootFollowsTheRows) {
  StateRoot root;
  for (const char* account : {"a", "a", "b"}) {
    create(name(account));
    directory.fold_changes(root);
    RowSet afresh;
    for (const Row& row : rows_of(directory)) afresh.add(row);
    EXPECT_EQ(root.root(), afresh.root());
  }
}

TEST_F(DirectoryTest, RestoresRowsOnlyInOrder) {
  create(name("a"));
  create(name("b"));
  Directory copy(venue);
  copy.restore(DirectoryRow{.admin_nonce = 2});
  for (const NameRow& row : directory.accounts()) EXPECT_TRUE(copy.restore(row).has_value());
  EXPECT_TRUE(rows_of(copy) == rows_of(directory));
  EXPECT_EQ(copy.apply(request(name("b"))), Outcome{Reason::name_taken});
  EXPECT_FALSE(Directory(venue).restore(directory.accounts()[1]).has_value());
}

}  // namespace
}  // namespace sunbook::test
