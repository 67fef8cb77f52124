#include "simulation/settings/arguments.hpp"

#include <algorithm>
#include <iterator>

#include "astra_core/names.hpp"

namespace astra::simulation {

std::optional<std::string> Arguments::report() const { return last_given(own, "report"); }

const KeyDescription* CommandForm::own_flag(std::string_view flag) const {
  const auto found = std::ranges::find_if(
      flags, [&](const KeyDescription& own) { return same_name(own.key.flag.name, flag); });
  return found == flags.end() ? nullptr : &*found;
}

std::vector<KeyDescription> flags_on(std::span<const Topic> topics) {
  static const std::vector<KeyDescription> all = describe_settings();
  std::vector<KeyDescription> settings;
  std::ranges::copy_if(all, std::back_inserter(settings), [&](const KeyDescription& setting) {
    const Flag& flag = setting.key.flag;
    return !flag.name.empty() && std::ranges::count(topics, flag.topic) > 0;
  });
  return settings;
}

std::optional<std::string> last_given(std::span<const Option> options, std::string_view flag) {
  const auto found = std::ranges::find(options.rbegin(), options.rend(), flag, &Option::flag);
  return found == options.rend() ? std::nullopt : std::optional{found->text};
}

bool gives_any(std::span<const Option> options, std::initializer_list<std::string_view> flags) {
  return std::ranges::any_of(
      options, [&](const Option& option) { return std::ranges::count(flags, option.flag) > 0; });
}

Settings settings_of(const Arguments& arguments) {
  return resolve_settings(arguments.settings, {.shared = arguments.shared});
}

std::vector<std::string> words_to_repeat(std::span<const Option> options) {
  std::vector<std::string> words;
  for (const auto& [flag, text] : options) {
    if (flag == "threads") continue;
    words.push_back("--" + flag);
    if (text.starts_with('-')) {
      words.back() += "=" + text;
    } else if (!text.empty()) {
      words.push_back(text);
    }
  }
  return words;
}

}  // namespace astra::simulation
