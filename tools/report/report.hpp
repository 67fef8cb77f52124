#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "astra_core/facts/facts.hpp"
#include "astra_core/parallel.hpp"
#include "astra_core/warnings.hpp"
#include "tools/html/html.hpp"

// What every command returns: facts, and an outline that says which of them people see, and among
// which words. A command prints nothing, so a failure leaves no part of a result.

namespace astra::tools {

/// A value that fills a "{}" of a pattern, as text.
[[nodiscard]] std::string word_text(const auto& word) { return fmt::to_string(word); }
/// The same for a view, since fmt would copy from the null pointer of an empty one.
[[nodiscard]] inline std::string word_text(std::string_view word) { return std::string{word}; }

/// How people see a table.
struct TableView {
  std::string title;  ///< In a terminal it takes the place of the first column's label.
  /// The columns by their keys, or by their labels if they have no keys; by default, all that are
  /// not tables themselves. A column that is empty or null is omitted, and so is "cp=1" if it is 1
  /// in every row.
  std::vector<std::string> columns;
  std::size_t most = std::numeric_limits<std::size_t>::max();  ///< Rows; a page may show more.
  std::string_view lister = "--json";                          ///< Where the other rows are.
  bool transposed = false;                                     ///< Rows stand side by side.
};

/// Draws a part of the page, when the page is asked for.
using DrawLater = std::function<Html(const OnProgress&)>;

/// A piece of an outline.
struct Passage {
  enum class Kind : std::uint8_t { heading, line, gap, note, verbatim, table, drawing };

  Kind kind{};
  std::string label;  ///< A line's label, or a drawing's heading.
  std::string text;
  Datum table;
  TableView view;
  DrawLater drawing;
  bool in_terminal = true;
  bool on_page = true;

  void only_in_terminal() { on_page = false; }
  void only_on_page() { in_terminal = false; }
};

/// A figure at the top of the page.
struct Tile {
  Fact fact;
  std::string remark;
};

/// The result of a command: its facts for programs, and the outline that people see.
struct Report {
  std::string title;
  Facts facts;
  Warnings warnings;
  std::string accuracy;     ///< How far to trust the figures. If left empty, it is the command's.
  std::string failure;      ///< If not empty, the report is given and the command still fails.
  bool is_pending = false;  ///< The work goes on in another process, which writes the page.

  Html verdict;  ///< The sentence that the page opens with.
  std::vector<Tile> tiles;
  std::vector<Passage> outline;
  /// If set, this gives the report from which the page is drawn, which takes further simulations.
  std::function<Report(const OnProgress&)> in_full;

  // `run_command` fills these in.
  std::string command;          ///< The command line that gives the same figures again.
  std::string_view main_table;  ///< That table's key; empty if there are only facts.

  /// Adds facts, each in place of any earlier one with its key.
  void add(const Facts& more);
  /// The fact at a path such as "run.days". It is a bug to ask for one that was not added.
  [[nodiscard]] const Fact& at(std::string_view path) const;

  /// Fills in a pattern, in which {path} is that fact as people read it, and {} is the next of
  /// `words`. A user's text must go among the words, never into the pattern.
  template <typename... Words>
  [[nodiscard]] std::string fill(const char* pattern, const Words&... words) const {
    return fill_in(pattern, std::vector<std::string>{word_text(words)...});
  }

  // Each of these adds to the outline.

  /// A labelled line, such as "Step time      1.2 s". A line whose text is empty is omitted.
  template <typename... Words>
  Passage& line(std::string_view label, const char* pattern, const Words&... words) {
    return append(Passage::Kind::line, label, fill(pattern, words...));
  }
  /// What to try next, for the terminal.
  void next(std::string_view text) { line("Next", "{}", text).only_in_terminal(); }
  void gap() { append(Passage::Kind::gap, "", ""); }  ///< Between two runs of lines.
  Passage& heading(std::string text) { return append(Passage::Kind::heading, "", std::move(text)); }
  Passage& note(std::string text) { return append(Passage::Kind::note, "", std::move(text)); }
  /// Whole lines that are not wrapped, such as commands or a file.
  Passage& verbatim(std::string text) {
    return append(Passage::Kind::verbatim, "", std::move(text));
  }
  /// Shows the table among the facts at this path, or rows that are only for people.
  Passage& show(std::string_view path, TableView view = {});
  Passage& show(const Fact& table, TableView view = {});
  Passage& show(const Rows& rows, TableView view = {});
  /// Adds a drawing to the page. `drawing` is called later, if at all, so it must own what it
  /// reads. Without a heading, it continues the section before it.
  void draw(std::string_view heading, DrawLater drawing);

  template <typename... Words>
  void tile(std::string_view path, const char* remark, const Words&... words) {
    tiles.push_back({at(path), fill(remark, words...)});
  }

 private:
  [[nodiscard]] std::string fill_in(std::string_view pattern,
                                    const std::vector<std::string>& words) const;
  Passage& append(Passage::Kind kind, std::string_view label, std::string text);
};

/// Moves a value into shared ownership, so that a report's drawings and arrays can read it after
/// the command has returned.
template <typename T>
[[nodiscard]] std::shared_ptr<const T> kept(T value) {
  return std::make_shared<const T>(std::move(value));
}

/// A drawing that calls `draw` with what the pointers keep.
template <typename Draw, typename... Parts>
[[nodiscard]] DrawLater drawing_of(Draw draw, const std::shared_ptr<Parts>&... parts) {
  return [draw, parts...](const OnProgress&) { return draw(*parts...); };
}

// A table and a row of tiles, for a drawing that has figures in it.
[[nodiscard]] Html html_table(const Datum& table, const TableView& view = {});
[[nodiscard]] Html html_tiles(std::span<const Tile> tiles);

}  // namespace astra::tools
