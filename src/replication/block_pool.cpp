#include "replication/block_pool.hpp"

namespace sunbook {

BlockPtr BlockPool::add(const Hash& header, Block block) {
  if (blocks_.size() >= sweep_at_) {
    std::erase_if(blocks_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * blocks_.size() + 64;
  }
  std::weak_ptr<const Block>& known = blocks_[header];
  BlockPtr kept = known.lock();
  if (!kept) known = kept = std::make_shared<const Block>(std::move(block));
  return kept;
}

BlockPool::Walk BlockPool::walk(BlocksUpTo wanted) const {
  Walk result;
  while (wanted.last >= wanted.first) {
    const auto found = blocks_.find(wanted.header);
    BlockPtr block = found == blocks_.end() ? nullptr : found->second.lock();
    if (!block || block->header.height != wanted.last) {
      result.missing = wanted;
      break;
    }
    wanted.last = wanted.last - 1;
    wanted.header = block->header.previous;
    result.found.push_back(std::move(block));
  }
  std::ranges::reverse(result.found);
  return result;
}

}  // namespace sunbook
