#include "search/sweep/table.hpp"

#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "astra_core/io/write_pieces.hpp"

namespace astra::search::sweep {
namespace {

constexpr std::size_t kPointsInPiece = 512;
constexpr std::string_view kForeignHint =
    "give --output another name, or add --force to discard what it holds";

bool is_same_file(int descriptor, const struct stat& other) {
  struct stat open{};
  return ::fstat(descriptor, &open) == 0 && open.st_dev == other.st_dev &&
         open.st_ino == other.st_ino;
}

/// Whether the file holds only the start of this study's header line. The columns of results are
/// not known yet, so only those before them are compared.
bool is_torn_header(int descriptor, const Heading& heading) {
  std::string head(std::size_t{1} << 16U, '\0');
  head.resize(static_cast<std::size_t>(
      std::max<ssize_t>(::pread(descriptor, head.data(), head.size(), 0), 0)));
  std::string lead = Layout{heading}.widened({}).header_line();
  lead.resize(lead.rfind(kReasonColumn));
  return head.find_first_of("\r\n") == std::string::npos &&
         (lead.starts_with(head) || head.starts_with(lead));
}

}  // namespace

Table::Table(std::string path, Heading heading, bool force)
    : path_{std::move(path)}, heading_{std::move(heading)}, layout_{heading_} {
  open_and_lock();
  try {
    if (!is_torn_header(file_->number(), heading_) && load() && point_limit_ > 0) return;
  } catch (const TableError&) {
    if (!force) throw;
    point_limit_ = 0;
  }
  // Without a row, nothing says that the columns are this study's.
  if (point_limit_ == 0) layout_ = {heading_};
  rewrite(layout_.widened({}));
}

void Table::open_and_lock() {
  struct stat named{};
  if (::stat(path_.c_str(), &named) == 0 &&
      (!S_ISREG(named.st_mode) || is_same_file(STDOUT_FILENO, named) ||
       is_same_file(STDERR_FILENO, named))) {
    throw InputError{{path_},
                     "a sweep reads its table again, so it needs a plain file of its own",
                     "give --output a name such as sweep.csv"};
  }
  // Another sweep may replace the file between our opening and our locking it.
  do {
    file_.emplace(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file_->is_open()) {
      throw InputError{
          {path_}, "cannot be written: " + system_reason(), "check the path and its permissions"};
    }
    // Some network file systems have no locks, which is no reason to stop.
    if (::flock(file_->number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError{{path_},
                       "another sweep is writing this table",
                       "wait for it, or give each its own --part and --output"};
    }
  } while (::stat(path_.c_str(), &named) != 0 || !is_same_file(file_->number(), named));
}

bool Table::load() {
  index_ = {};
  point_limit_ = 0;
  in_order_ = true;
  std::optional<RowReader> reader;
  try {
    reader.emplace(path_);
  } catch (const TableError&) {
    throw TableError{{path_}, "this file is not the table of a sweep", kForeignHint};
  }
  const Layout& found = reader->layout();
  const auto refuse_other = [&] {
    throw TableError{{path_},
                     fmt::format("this table is {}", found.heading.difference_from(heading_)),
                     fmt::format("{}; --merge still reads it as it is", kForeignHint)};
  };
  layout_ = {.heading = heading_, .results = found.results, .separator = found.separator};
  if (!found.results.empty() && !found.heading.has_columns_of(heading_)) refuse_other();

  bool is_tidy = reader->line() == layout_.widened({}).header_line() && reader->offset() == 0;
  size_ = reader->line().size();
  while (const std::optional<Row> row = reader->next()) {
    if (found.heading != heading_) refuse_other();
    note(*row, reader->offset(), reader->line().size());
    is_tidy = is_tidy && reader->line() == layout_.line_of(*row);
    size_ += reader->line().size();
  }
  return is_tidy && static_cast<off_t>(size_) == ::lseek(file_->number(), 0, SEEK_END);
}

void Table::note(const Row& row, std::uint64_t offset, std::size_t length) {
  index_.set(row.point, {.offset = offset,
                         .length = static_cast<std::uint32_t>(length),
                         .is_final = row.status != kOutOfMemory});
  in_order_ = in_order_ && row.point >= point_limit_;
  point_limit_ = std::max(point_limit_, row.point + 1);
}

Row Table::read(RowIndex::Place place) const {
  std::string line(place.length, '\0');
  const ssize_t count =
      ::pread(file_->number(), line.data(), line.size(), static_cast<off_t>(place.offset));
  Heading whose;
  std::optional<Row> row = layout_.parse(line, whose);
  if (count != std::ssize(line) || !row) {
    throw InputError{{path_}, "the table was changed during the sweep", "run the sweep again"};
  }
  return std::move(*row);
}

void Table::write_in_order(const Layout& layout) const {
  std::string piece;
  std::optional<std::uint64_t> point;
  write_pieces(path_, [&]() -> std::string_view {
    piece = point ? "" : layout.header_line();
    for (point = point.value_or(0); piece.empty() && *point < point_limit_;
         *point += kPointsInPiece) {
      for (const RowIndex::Place place : index_.from(*point, kPointsInPiece)) {
        if (place.length > 0) piece += layout.line_of(read(place));
      }
    }
    return piece;
  });
}

void Table::rewrite(const Layout& layout) {
  write_in_order(layout);
  open_and_lock();
  load();
}

bool Table::is_done(std::uint64_t point) const {
  const std::lock_guard lock{guard_};
  return point < point_limit_ && index_.at(point).is_final != 0;
}

std::optional<Row> Table::row(std::uint64_t point) const {
  const std::lock_guard lock{guard_};
  const RowIndex::Place place = index_.at(point);
  return place.length == 0 ? std::nullopt : std::optional{read(place)};
}

void Table::add(const Row& row) {
  const std::lock_guard lock{guard_};
  if (failure_) std::rethrow_exception(failure_);
  try {
    if (!layout_.holds(row)) rewrite(layout_.widened(row.results));
    const std::string line = layout_.line_of(row);
    write_bytes(file_->number(), line, path_);
    note(row, size_, line.size());
    size_ += line.size();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

void Table::finish() {
  const std::lock_guard lock{guard_};
  if (!in_order_) write_in_order(layout_);
  file_.reset();
}

}  // namespace astra::search::sweep
