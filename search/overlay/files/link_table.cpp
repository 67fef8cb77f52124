#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/semicolons.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/readers.hpp"
#include "search/overlay/files/sites.hpp"

namespace astra::search::overlay {
namespace {

/// A link whose two directions differ by more than this share gets a warning.
constexpr double kMostAsymmetry = 0.2;

/// A column such as "latency_ms". Without a unit in its name, each cell has its own.
struct MeasureColumn {
  std::size_t index = 0;
  std::string unit;
};

std::optional<MeasureColumn> find_measure(const CsvTable& table, std::string_view measure,
                                          const std::string& path) {
  std::optional<MeasureColumn> found;
  for (std::size_t index = 0; index < table.header().size(); ++index) {
    const std::string& name = table.header()[index];
    if (!fold_case(name).starts_with(measure)) continue;
    if (found) {
      throw InputError{{path}, fmt::format("two columns give the {}", measure), "keep one of them"};
    }
    found = {index, name.substr(measure.size())};
    std::erase_if(found->unit,
                  [](char c) { return std::string_view{"_ ()[]"}.find(c) != std::string::npos; });
  }
  return found;
}

/// Makes a network of silos from a CSV table of measured links.
class LinkTableReader {
 public:
  LinkTableReader(std::string_view text, const std::string& path)
      : table_{text, path, std::to_array<std::string_view>({"src", "dst"})},
        path_{path},
        has_semicolons_{has_semicolons(text, "dst")},
        latency_{find_measure(table_, "latency", path)},
        round_trip_{find_measure(table_, "rtt", path)},
        bandwidth_{find_measure(table_, "bandwidth", path)} {
    if (latency_.has_value() == round_trip_.has_value()) {
      throw InputError{{path},
                       "a table of links needs one column of latencies",
                       "give latency_ms for one way, or rtt_ms for the way there and back"};
    }
    if (bandwidth_ && bandwidth_->unit.size() > 2 &&
        (bandwidth_->unit == fold_case(bandwidth_->unit) || bandwidth_->unit.back() == 'S')) {
      Field{table_.header()[bandwidth_->index], "column", {path}}.refuse(
          "may count bits or bytes", "write bandwidth_Gbps for bits, or bandwidth_GBps for bytes");
    }
  }

  SiloNetwork read(Warnings& warnings) {
    warn_of_other_columns(warnings);
    number_vertices();
    for (std::size_t row = 0; row < table_.row_count(); ++row) add_direction(row, warnings);
    warn_of_misspelt_names(warnings);
    for (const auto& [ends, link] : directions_) {
      const auto back = directions_.find({ends.dst, ends.src});
      if (back == directions_.end()) {
        network_.links.push_back(link);
      } else if (ends.src < ends.dst) {
        network_.links.push_back(both_directions(link, back->second, warnings));
      }
    }
    keep_largest_part(network_, path_, warnings);
    return {std::move(network_.sites), network_.links, MeasuredCore{network_.switches}};
  }

 private:
  /// Calls `parse` on the cell with its column's unit behind it.
  template <typename T>
  T measure_at(std::size_t row, const MeasureColumn& column, T (*parse)(const Field&)) const {
    Field cell = table_.field(row, column.index);
    if (has_semicolons_) refuse_point_of_thousands(cell);
    if (column.unit.empty()) return parse(cell);
    static_cast<void>(parse_number(cell));
    const std::string text = fmt::format("{} {}", cell.text, column.unit);
    cell.text = text;
    return parse(cell);
  }

  /// A misspelt name would make one more silo without a word.
  void warn_of_misspelt_names(Warnings& warnings) const {
    std::vector<std::size_t> rows(vertices_.size());
    for (const auto& [ends, link] : directions_) {
      ++rows[ends.src];
      ++rows[ends.dst];
    }
    std::vector<std::string_view> usual;
    for (const auto& [name, vertex] : vertices_) {
      if (rows[vertex] > 1) usual.push_back(name);
    }
    for (const auto& [name, vertex] : vertices_) {
      const std::string_view meant = rows[vertex] == 1 ? near_miss(name, usual) : "";
      if (meant.empty()) continue;
      warnings.add(WarningCode::suspect,
                   fmt::format("{}: {} is in one row only, and is taken for another place than {}",
                               path_, excerpt(name), excerpt(meant)));
    }
  }

  void warn_of_other_columns(Warnings& warnings) const {
    const std::size_t times = (latency_ ? latency_ : round_trip_)->index;
    for (std::size_t index = 0; index < table_.header().size(); ++index) {
      const std::string& name = table_.header()[index];
      if (name.empty() || index == table_.column("src") || index == table_.column("dst") ||
          index == times || (bandwidth_ && index == bandwidth_->index)) {
        continue;
      }
      warnings.add(
          WarningCode::ignored,
          fmt::format("{}: the column {} is not used; a link has a latency and a bandwidth", path_,
                      excerpt(name)));
    }
  }

  /// Numbers the vertices. As in a cluster's list of links, numbers are the silos and names are
  /// switches. In a table without any number, the names are the silos.
  void number_vertices() {
    std::vector<Site> numbered;
    std::vector<Site> named;
    for (std::size_t row = 0; row < table_.row_count(); ++row) {
      for (const char* column : {"src", "dst"}) {
        const Field cell = CsvRow{table_, row}[column];
        const std::string id{trim_space(cell.text)};
        if (id.empty()) cell.refuse("is empty", "name the link's end");
        if (id.starts_with('#')) cell.refuse("is a spreadsheet's error", "mend that cell");
        if (!vertices_.emplace(fold_case(id), kNone).second) continue;
        if (vertices_.size() > kMaxSilos) check_site_count(vertices_.size(), path_);
        const bool is_number = id.find_first_not_of("0123456789") == std::string::npos;
        (is_number ? numbered : named).push_back({.id = id, .name = id, .where = cell.where});
      }
    }
    if (numbered.empty()) numbered.swap(named);
    check_site_count(numbered.size(), path_);
    Silo next = 0;
    for (const std::vector<Site>* vertices : {&numbered, &named}) {
      for (const Site& vertex : *vertices) vertices_[fold_case(vertex.id)] = next++;
    }
    network_ = {.sites = std::move(numbered), .switches = size32(named)};
  }

  void add_direction(std::size_t row, Warnings& warnings) {
    const auto vertex = [&](const char* column) {
      return vertices_.at(fold_case(trim_space(CsvRow{table_, row}[column].text)));
    };
    CoreLink link{{vertex("src"), vertex("dst")}};
    if (link.ends.src == link.ends.dst) return;  // The diagonal of a matrix of measurements.
    const MeasureColumn& times = latency_ ? *latency_ : *round_trip_;
    link.length = to_seconds(measure_at(row, times, parse_time)) / (latency_ ? 1 : 2);
    if (bandwidth_ && !trim_space(table_.field(row, bandwidth_->index).text).empty()) {
      link.bandwidth = measure_at(row, *bandwidth_, parse_bandwidth);
    }
    const auto [entry, is_new] = directions_.emplace(link.ends, link);
    if (is_new) return;
    warnings.add(WarningCode::suspect,
                 path_ + ": a link that is listed again is a second one beside the first");
    CoreLink& sum = entry->second;
    sum.length = std::min(sum.length, link.length);
    if (!link.bandwidth) return;
    sum.bandwidth = parallel_speed(sum.bandwidth.value_or(Bandwidth{}), *link.bandwidth);
  }

  CoreLink both_directions(CoreLink link, const CoreLink& back, Warnings& warnings) const {
    const auto differ = [](double one, double other) {
      return std::abs(one - other) > kMostAsymmetry * std::max(one, other);
    };
    if (differ(link.length, back.length) ||
        differ(seconds_per_byte(link), seconds_per_byte(back))) {
      warnings.add(
          WarningCode::assumed,
          path_ +
              ": a link's two directions differ, and both get the mean latency and the lower "
              "bandwidth");
    }
    link.length = (link.length + back.length) / 2;
    if (seconds_per_byte(back) > seconds_per_byte(link)) link.bandwidth = back.bandwidth;
    return link;
  }

  CsvTable table_;
  const std::string& path_;
  bool has_semicolons_;
  std::optional<MeasureColumn> latency_;
  std::optional<MeasureColumn> round_trip_;
  std::optional<MeasureColumn> bandwidth_;
  std::map<std::string, Silo> vertices_;  ///< By name, in lower case.
  std::map<Arc, CoreLink> directions_;
  LinkedSites network_;
};

}  // namespace

SiloNetwork read_link_table(std::string_view text, const std::string& path, Warnings& warnings) {
  return LinkTableReader{text, path}.read(warnings);
}

}  // namespace astra::search::overlay
