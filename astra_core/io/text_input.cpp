#include "astra_core/io/text_input.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "astra_core/error.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"

namespace astra {

bool looks_like_text(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return true;
  return !bytes.empty() && std::ranges::none_of(bytes.substr(0, 64), [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
  });
}

bool looks_like_json(std::string_view text) {
  text = trim_space(text);
  return text.starts_with('{') || text.starts_with("//") || text.starts_with("/*");
}

std::string read_text_input(const std::string& path, std::string_view wanted) {
  std::string text = read_text(path);
  boost::replace_all(text, "\u00a0", " ");
  if (trim_space(text).empty()) {
    throw InputError{{path}, "the file is empty", std::string{"give "}.append(wanted)};
  }
  return text;
}

}  // namespace astra
