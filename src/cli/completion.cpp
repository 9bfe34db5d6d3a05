#include <fmt/format.h>

#include "cli/commands.hpp"

namespace sunbook {
namespace {

// Each asks the program, so none goes out of date. Where it offers nothing, the shell offers files.
std::string_view script_for(std::string_view shell) {
  if (shell == "bash") {
    return R"sh(_sunbook() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _sunbook sunbook
)sh";
  }
  if (shell == "zsh") {
    return R"sh(#compdef sunbook
_sunbook() {
  local -a found=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#found)); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _sunbook ]]; then
  _sunbook
else
  (($+functions[compdef])) || { autoload -U compinit && compinit }
  compdef _sunbook sunbook
fi
)sh";
  }
  return R"sh(function __sunbook_words
  set -l words (commandline -opc)
  set -l last (commandline -ct)
  set -l program (string replace -r '^~' $HOME $words[1])
  $program __complete $words[2..] "$last" 2>/dev/null
end
complete -c sunbook -f -n 'count (__sunbook_words) >/dev/null' -a '(__sunbook_words)'
)sh";
}

}  // namespace

void add_completion(Arguments program) {
  const auto shell = std::make_shared<std::string>();
  Arguments command = program.command("completion", "Print a shell's script for completing these commands",
                                      "source <(sunbook completion bash)");
  command.choice("shell", *shell, {"bash", "zsh", "fish"}, "The shell");
  command.on_run([shell] { fmt::print("{}", script_for(*shell)); });
}

}  // namespace sunbook
