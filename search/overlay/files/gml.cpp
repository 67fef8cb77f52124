#include "search/overlay/files/gml.hpp"

#include <algorithm>

#include <boost/spirit/home/x3.hpp>
#include <boost/spirit/home/x3/binary.hpp>
#include <fmt/core.h>
#include <pugixml.hpp>

#include "astra_core/error.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/quantity.hpp"
#include "astra_core/text.hpp"

namespace astra::search::overlay {
namespace {

namespace x3 = boost::spirit::x3;

/// Splits GML into words, quoted strings and brackets, and counts lines.
class GmlTokens {
 public:
  GmlTokens(std::string_view text, const std::string& file) : rest_{text}, file_{file} {}

  /// The next token, which is empty at the end of the text.
  std::string_view next() {
    const auto blank = x3::byte_(' ') | x3::byte_('\t') | x3::byte_('\n') | x3::byte_('\r');
    const auto bracket = x3::byte_('[') | x3::byte_(']');
    const auto quote = x3::byte_('"');
    const auto comment = x3::byte_('#') >> *(x3::byte_ - x3::byte_('\n'));
    take(*(blank | comment));
    token_line_ = line_;
    if (rest_.empty()) return {};
    const std::string_view token = take(bracket | (quote >> *(x3::byte_ - quote) >> quote) |
                                        +(x3::byte_ - (blank | bracket | quote)));
    if (token.empty()) throw InputError{where(), "a quote is never closed", "close it"};
    return token;
  }

  /// The line of the last token.
  [[nodiscard]] std::int64_t line() const { return token_line_; }
  [[nodiscard]] Location where() const { return {file_, token_line_}; }

 private:
  std::string_view take(const auto& grammar) {
    const char* end = rest_.data();
    if (!x3::parse(end, rest_.data() + rest_.size(), grammar)) return {};
    const std::string_view taken{rest_.data(), end};
    rest_.remove_prefix(taken.size());
    line_ += std::ranges::count(taken, '\n');
    return taken;
  }

  std::string_view rest_;
  const std::string& file_;
  std::int64_t line_ = 1;
  std::int64_t token_line_ = 1;
};

bool is_gml_key(std::string_view token) {
  const char first = fold_case(token.front());
  return first == '_' || (first >= 'a' && first <= 'z');
}

}  // namespace

std::string gml_string(std::string_view text) {
  // GML's entities are those of an XML attribute, in which any white space also becomes one space.
  pugi::xml_document document;
  document.load_string(fmt::format("<a b=\"{}\"/>", text).c_str(),
                       pugi::parse_escapes | pugi::parse_wnorm_attribute);
  return document.child("a").attribute("b").value();
}

bool looks_like_gml(std::string_view text) {
  constexpr std::string_view kKey = "graph";
  for (std::size_t at = text.find('['); at < text.size(); at = text.find('[')) {
    const std::string_view before = trim_space(text.substr(0, at));
    if (fold_case(before.substr(before.size() - std::min(before.size(), kKey.size()))) == kKey) {
      return true;
    }
    text.remove_prefix(at + 1);
  }
  return false;
}

GmlEntry parse_gml(std::string_view text, const std::string& file) {
  constexpr std::string_view kHint = R"(GML is keys and values, as in: node [ id 0 label "Oslo" ])";
  GmlTokens tokens{text, file};
  std::vector<GmlEntry> open(1);
  std::size_t values = 0;
  for (std::string_view key = tokens.next(); !key.empty(); key = tokens.next()) {
    if (key == "]" && open.size() > 1) {
      open[open.size() - 2].children.push_back(std::move(open.back()));
      open.pop_back();
      continue;
    }
    if (!is_gml_key(key)) {
      throw InputError{tokens.where(), fmt::format("{} stands where a key should", excerpt(key)),
                       kHint};
    }
    if (++values > kMaxDocumentValues || open.size() > kMaxNesting) {
      throw InputError{tokens.where(),
                       fmt::format("the file passes the limit of {} values, {} blocks deep",
                                   format_count(kMaxDocumentValues), kMaxNesting),
                       "check its brackets; for sites that are all linked, give a CSV of sites"};
    }
    const std::int64_t line = tokens.line();
    const std::string_view value = tokens.next();
    if (value.empty() || value == "]") {
      throw InputError{{file, line}, fmt::format("the key {} has no value", excerpt(key)), kHint};
    }
    if (value == "[") {
      open.push_back({.key = key, .line = line, .is_block = true});
    } else {
      open.back().children.push_back(
          {.key = key,
           .text = value.starts_with('"') ? value.substr(1, value.size() - 2) : value,
           .line = line});
    }
  }
  if (open.size() > 1) {
    throw InputError{{file, open.back().line},
                     fmt::format("the block {} is never closed", excerpt(open.back().key)),
                     "add its \"]\", or check that the file is whole"};
  }
  return std::move(open.front());
}

}  // namespace astra::search::overlay
