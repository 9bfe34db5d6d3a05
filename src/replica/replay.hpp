// How a final commit is applied, whatever the engine.
#pragma once

#include "engine/directory.hpp"
#include "engine/engine.hpp"
#include "protocol/block.hpp"

namespace sunbook {

using ReceiptSink = std::function<void(const Receipt&)>;

// Calls `apply` with whole entries, a few at a time. It leaves out any that would admit an account which
// the directory does not have: such an entry has no signature, and a sequencer could give an account away.
void for_each_batch(ByteView entries, const Directory& directory,
                    const std::function<void(std::span<const Entry>)>& apply);

// The engine is still to be flushed.
void apply_batch(Engine& engine, std::span<const Entry> entries, const ReceiptSink& receipts);

}  // namespace sunbook
