#include <fmt/core.h>

#include "tools/help/help.hpp"

namespace astra::tools {

std::string bash_completion(std::span<const Command> commands) {
  std::string flags;
  for (const Command& command : commands) {
    flags += fmt::format("    ['{}']='--help", command.name);
    for (const auto* rows : {&command.flags, &command.settings_flags}) {
      for (const KeyDescription& row : *rows) flags += fmt::format(" --{}", row.key.flag.name);
    }
    flags += "'\n";
  }
  return R"sh(# shellcheck shell=bash
# Completion for astra: commands, flags and presets, and otherwise files.
_astra() {
  local -A flags=(
)sh" + flags +
         R"sh(  )
  local word=$2 before=$3 first=1 name command='' choices='' kind=''
  if [[ ${COMP_WORDS[1]} == help ]] && ((COMP_CWORD > 1)); then
    first=2
    ((COMP_CWORD == 2)) && choices='settings facts astra-sim man markdown completion'
    [[ ${COMP_WORDS[2]} == facts ]] && ((COMP_CWORD > 2)) && first=3
  fi
  for name in "${!flags[@]}"; do
    if [[ "${COMP_WORDS[*]:first:COMP_CWORD-first} " == "$name "* ]]; then
      command=$name
    elif ((COMP_CWORD == first)); then
      choices+=" ${name%% *} help"
    elif ((COMP_CWORD == first + 1)) && [[ $name == "$before "* ]]; then
      choices+=" ${name#* }"
    fi
  done
  case $before in
    --cluster | --stack) kind=${before#--} ;;
    --workload) kind=model ;;
    --preset) kind=. ;;
  esac
  if [[ -n $command && $word == -* ]]; then
    choices=${flags[$command]}
  elif [[ -n $kind && $word != */* ]]; then
    choices=$("$1" inspect --presets | awk -v kind="$kind" 'NR > 1 && $1 ~ kind { print $2 }')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}
complete -o default -F _astra astra
)sh";
}

}  // namespace astra::tools
