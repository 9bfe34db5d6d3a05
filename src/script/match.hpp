#pragma once

#include <functional>

#include "engine/state.hpp"
#include "script/event_writer.hpp"
#include "script/script.hpp"

namespace sunbook {

// Runs a script through the engine. The events of the rows before a faulty one are still written.
void match_script(ScriptReader& script, EventWriter& writer, const EngineOptions& options = {},
                  const std::function<void(u64 rows)>& progress = {});

}  // namespace sunbook
