#include "commitment/sparse_tree.hpp"

#include <gtest/gtest.h>

#include <map>

#include "core/codec.hpp"
#include "core/random.hpp"

namespace sunbook::test {
namespace {

using Model = std::map<Hash, Hash>;

Hash numbered(u64 number) { return hash({encode(number)}); }

Hash flipped(Hash key, size_t bit) {
  key[bit / 8] ^= static_cast<u8>(0x80U >> bit % 8);
  return key;
}

Hash defined_root(Model::const_iterator first, Model::const_iterator last, size_t depth) {
  static const Hash leaf = derive("sunbook v1 sparse leaf", {});
  static const Hash node = derive("sunbook v1 sparse node", {});
  if (first == last) return {};
  if (std::next(first) == last) return keyed_hash(leaf, {first->first, first->second});
  const auto right =
      std::find_if(first, last, [&](const auto& item) { return flipped(item.first, depth) < item.first; });
  return keyed_hash(node, {defined_root(first, right, depth + 1), defined_root(right, last, depth + 1)});
}

Hash defined_root(const Model& model) { return defined_root(model.begin(), model.end(), 0); }

std::optional<Hash> value_in(const Model& model, const Hash& key) {
  return model.contains(key) ? std::optional(model.at(key)) : std::nullopt;
}

// Some differ from an earlier one in a single bit, at any depth.
std::vector<Hash> some_keys(size_t count, Random& random) {
  std::vector<Hash> keys{numbered(random.next())};
  while (keys.size() < count) {
    keys.push_back(random.percent(10) ? flipped(keys[random.below(keys.size())], random.below(256))
                                      : numbered(random.next()));
  }
  return keys;
}

void expect_only_the_truth_proved(SparseTree& tree, const Model& model, const Hash& key) {
  const auto proof = decode<TreeProof>(encode(tree.prove(key))).value();
  const auto value = value_in(model, key);
  EXPECT_TRUE(proves(proof, tree.root(), key, value));
  EXPECT_FALSE(proves(proof, tree.root(), key, numbered(99)));
  EXPECT_EQ(proves(proof, tree.root(), key, std::nullopt), !value);
}

TEST(SparseTree, EveryChangeOfEverySmallSetGivesTheDefinedRoot) {
  const Hash zero{};
  const std::array keys{zero, flipped(zero, 255), flipped(zero, 0), flipped(zero, 3),
                        flipped(flipped(zero, 3), 4)};
  const auto become = [&](SparseTree& tree, u32 members) {
    Model model;
    for (size_t i = 0; i < keys.size(); ++i) {
      if ((members >> i & 1U) == 0) {
        tree.erase(keys[i]);
      } else {
        tree.set(keys[i], model[keys[i]] = Hash{static_cast<u8>(i)});
      }
    }
    return model;
  };
  for (u32 before = 0; before < 32; ++before) {
    SparseTree start;
    const Model first = become(start, before);
    for (const Hash& key : keys) expect_only_the_truth_proved(start, first, key);
    for (u32 after = 0; after < 32; ++after) {
      SparseTree tree = start;
      const Model model = become(tree, after);
      ASSERT_EQ(tree.root(), defined_root(model)) << before << " to " << after;
    }
  }
}

TEST(SparseTree, FollowsTheDefinitionThroughRandomChanges) {
  for (u64 seed = 0; seed < 18 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto keys = some_keys(size_t{2} << seed % 9, random);
    SparseTree tree;
    Model model;
    for (int round = 0; round < 25; ++round) {
      const u32 erasing = random.below(101);
      for (u32 left = random.below(random.percent(50) ? 4 : 3 * keys.size()); left > 0; --left) {
        const Hash& key = keys[random.below(keys.size())];
        if (random.percent(erasing)) {
          tree.erase(key);
          model.erase(key);
        } else {
          tree.set(key, model[key] = numbered(random.below(3)));
        }
        ASSERT_EQ(tree.size(), model.size());
      }
      for (int i = 0; i < 4; ++i) expect_only_the_truth_proved(tree, model, keys[random.below(keys.size())]);
      ASSERT_EQ(tree.root(), defined_root(model));
    }
  }
}

class TreeProofs : public ::testing::Test {
 protected:
  TreeProofs() {
    for (u64 i = 0; i < 20; ++i) tree.set(numbered(i), model[numbered(i)] = numbered(100 + i));
    root = tree.root();
  }

  SparseTree tree;
  Model model;
  Hash root{};
};

TEST_F(TreeProofs, FailWithAnyByteAltered) {
  Random random(1);
  std::array<size_t, 2> absences{};  // that end in nothing, and in another leaf
  for (u64 i = 14; i < 34; ++i) {
    const Hash key = numbered(i);
    const TreeProof proof = tree.prove(key);
    const auto value = value_in(model, key);
    if (!value) ++absences[proof.other ? 1 : 0];
    ASSERT_TRUE(proves(proof, root, key, value));
    EXPECT_FALSE(proves(proof, flipped(root, random.below(256)), key, value));
    for (size_t byte = 0; byte < encoded_size(proof); ++byte) {
      Bytes altered = encode(proof);
      altered[byte] ^= static_cast<u8>(1U << random.below(8));
      const auto forged = decode<TreeProof>(altered);
      ASSERT_FALSE(forged && proves(*forged, root, key, value)) << i << ' ' << byte;
    }
  }
  EXPECT_GT(std::ranges::min(absences), 0U);
}

TEST_F(TreeProofs, CannotHideAKey) {
  for (const auto& [key, value] : model) {
    for (u64 i = 0; i < 60; ++i) {
      TreeProof proof = tree.prove(numbered(i));
      if (model.contains(numbered(i))) proof.other = {.key = numbered(i), .value = model.at(numbered(i))};
      EXPECT_FALSE(proves(proof, root, key, std::nullopt));
    }
    EXPECT_FALSE(proves({}, root, key, std::nullopt));
  }
}

TEST_F(TreeProofs, CannotPassANodeOffAsALeaf) {
  const Hash left = tree.prove(Hash{0x80}).siblings.front();
  const Hash right = tree.prove(Hash{}).siblings.front();
  EXPECT_FALSE(proves({}, root, left, right));
  EXPECT_FALSE(proves({.other = {{.key = left, .value = right}}}, root, numbered(0), std::nullopt));
}

TEST_F(TreeProofs, HaveOnlyOneForm) {
  const Hash key = numbered(0);
  tree.set(flipped(key, 100), {});
  const TreeProof proof = tree.prove(key);
  const auto accepted = [&](const auto& change) {
    TreeProof changed = proof;
    change(changed);
    return proves(changed, tree.root(), key, model.at(key));
  };
  EXPECT_TRUE(accepted([](TreeProof&) {}));
  EXPECT_FALSE(accepted([](TreeProof& p) { p.siblings.insert(p.siblings.begin(), Hash{1}); }));
  EXPECT_FALSE(accepted([](TreeProof& p) { p.siblings.clear(); }));
  EXPECT_FALSE(accepted([](TreeProof& p) { p.filled.fill(0xff); }));
  EXPECT_FALSE(accepted([](TreeProof& p) {
    p.filled = flipped(p.filled, 99);
    p.siblings.insert(p.siblings.end() - 1, Hash{});
  }));
  // The truth about one key must not vouch for a value of another.
  TreeProof borrowed = proof;
  borrowed.other = {.key = key, .value = model.at(key)};
  EXPECT_TRUE(proves(borrowed, tree.root(), flipped(key, 200), std::nullopt));
  EXPECT_FALSE(proves(borrowed, tree.root(), flipped(key, 200), model.at(key)));
}

}  // namespace
}  // namespace sunbook::test
