#include "workloads/launch/command_line.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "astra_core/limits.hpp"
#include "astra_core/shell.hpp"
#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

/// Splits the text into words as a shell does. Each word is a scalar that knows its line.
std::vector<Value> shell_words(std::string_view text, const std::string& source) {
  Value word{.kind = Value::Kind::scalar, .file = std::make_shared<const std::string>(source)};
  std::vector<Value> words;
  std::int64_t line = text.find('\n') == std::string_view::npos ? 0 : 1;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char letter = text[at];
    const bool is_escaped = letter == '\\' && quote != '\'' && at + 1 < text.size();
    if (is_escaped) letter = text[++at];
    if (letter == '\n') ++line;
    const bool is_plain = !is_escaped && quote == 0;
    if ((is_plain && trim_space({&letter, 1}).empty()) || (is_escaped && letter == '\n') ||
        (is_escaped && !in_word && letter == ' ')) {
      in_word = in_word && quote != 0;
      continue;
    }
    if (is_plain && !in_word && letter == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      word.line = line;
      words.push_back(word);
    }
    if (!is_escaped && quote != '\'' && (letter == '$' || letter == '`')) {
      throw InputError{words.back().where(),
                       "this needs a shell to fill it in, and astra runs none",
                       "write the value out, or have the script pass its arguments after "
                       "\"--workload megatron --\""};
    }
    if (is_plain && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else if (!is_escaped && letter == quote) {
      quote = 0;
    } else {
      words.back().text += letter;
    }
  }
  if (quote != 0) throw InputError{words.back().where(), "a quote is never closed", "close it"};
  return words;
}

Value options_of(std::span<const Value> words, const std::string& source) {
  Value map{.kind = Value::Kind::map, .file = std::make_shared<const std::string>(source)};
  for (Value word : words) {
    if (word.text.starts_with("--")) {
      const std::size_t equals = word.text.find('=');
      map.children.push_back(
          {.key = word.text.substr(0, equals), .file = word.file, .line = word.line});
      if (equals == std::string::npos) continue;
      word.text.erase(0, equals + 1);
    }
    if (map.children.empty()) continue;  // The name of the program.
    word.key = map.children.back().key;
    map.children.back().children.push_back(std::move(word));
  }
  for (Value& option : map.children) {
    if (option.children.size() > 1) option.kind = Value::Kind::list;
    if (option.children.size() == 1) option = Value{option.children.front()};
  }
  return map;
}

/// The job's size as a "--world-size" option. It is null unless torchrun is told how many processes
/// a node has. A range of nodes counts as its most.
Value world_of_torchrun(const Value& options) {
  const Value* each = options.find("nproc_per_node");
  const Value* nodes = options.find("nnodes");
  if (each == nullptr || each->text.find_first_not_of("0123456789") != std::string::npos) return {};
  std::int64_t npus = parse_integer(each->field(), 1, kMaxNpus);
  if (nodes != nullptr) {
    Field most = nodes->field();
    most.text = most.text.substr(most.text.find(':') + 1);
    npus *= parse_integer(most, 1, kMaxNpus);
  }
  Value world = *each;
  world.key = "--world-size";
  world.text = std::to_string(npus);
  return world;
}

}  // namespace

Value parse_command_line(std::string_view text, const std::string& source) {
  const std::vector<Value> words = shell_words(text, source);
  // Only a launcher's words come before a script. Among Megatron's own, such a name is a value.
  const auto launcher = std::ranges::find_if(words, [&](const Value& word) {
    return word.text.starts_with("--nproc") || word.text.starts_with("--nnodes") ||
           (&word == words.data() && !word.text.starts_with("--"));
  });
  const auto script = std::find_if(launcher, words.end(), [](const Value& word) {
    return word.text.ends_with(".py") && !word.text.starts_with("--");
  });
  if (script == words.end()) return options_of(words, source);
  Value options = options_of({script + 1, words.end()}, source);
  Value world = world_of_torchrun(options_of({words.begin(), script}, source));
  if (world.kind != Value::Kind::null) options.children.push_back(std::move(world));
  return options;
}

std::string inline_launch(std::span<const std::string> arguments) {
  return "megatron " + shell_line(arguments);
}

}  // namespace astra::workloads
