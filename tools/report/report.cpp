#include "tools/report/report.hpp"

#include <algorithm>
#include <stdexcept>

namespace astra::tools {

void Report::add(const Facts& more) {
  for (const Fact& fact : more) {
    const auto earlier = std::ranges::find(facts, fact.key, &Fact::key);
    if (earlier == facts.end() || fact.key.empty()) {
      facts.push_back(fact);
    } else {
      *earlier = fact;
    }
  }
}

const Fact& Report::at(std::string_view path) const {
  const Fact* fact = find_fact(facts, path);
  if (fact == nullptr) throw std::logic_error{fmt::format("the report has no fact {}", path)};
  return *fact;
}

std::string Report::fill_in(std::string_view pattern, const std::vector<std::string>& words) const {
  std::string text;
  std::size_t used = 0;
  for (auto open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const std::string_view path = pattern.substr(open + 1, pattern.find('}', open) - open - 1);
    text += pattern.substr(0, open);
    text += path.empty() ? words.at(used++) : at(path).value.for_people();
    pattern = pattern.substr(open + path.size() + 2);
  }
  return text.append(pattern);
}

Passage& Report::append(Passage::Kind kind, std::string_view label, std::string text) {
  return outline.emplace_back(Passage{kind, std::string{label}, std::move(text)});
}

Passage& Report::show(std::string_view path, TableView view) {
  return show(at(path), std::move(view));
}

Passage& Report::show(const Fact& table, TableView view) {
  return outline.emplace_back(
      Passage{.kind = Passage::Kind::table, .table = table.value, .view = std::move(view)});
}

Passage& Report::show(const Rows& rows, TableView view) {
  return show(Fact{"", rows}, std::move(view));
}

void Report::draw(std::string_view heading, DrawLater drawing) {
  outline.push_back({.kind = Passage::Kind::drawing,
                     .label = std::string{heading},
                     .drawing = std::move(drawing),
                     .in_terminal = false});
}

}  // namespace astra::tools
