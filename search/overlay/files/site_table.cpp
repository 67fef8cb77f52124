#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/readers.hpp"
#include "search/overlay/files/sites.hpp"

namespace astra::search::overlay {

SiloNetwork read_site_table(std::string_view text, const std::string& path, Warnings& warnings) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"name", "latitude", "longitude", "access_bandwidth", "compute_time"});
  const CsvTable table{text, path, std::span{kColumns}.first(3), std::span{kColumns}.last(2)};
  for (const std::string& column : table.header()) {
    const auto is_it = [&](std::string_view known) { return same_name(known, column); };
    if (column.empty() || std::ranges::any_of(kColumns, is_it)) continue;
    warnings.add(
        WarningCode::ignored,
        fmt::format(
            "{}: the column {} is not used; a site may have an access_bandwidth and a compute_time",
            path, excerpt(column)));
  }
  check_site_count(table.row_count(), path);
  std::vector<Site> sites(table.row_count());
  std::map<std::string, Silo> named;
  for (Silo row = 0; row < sites.size(); ++row) {
    Site& site = sites[row];
    const Field name = table.field(row, table.column("name"));
    site.id = site.name = trim_space(name.text);
    site.where = name.where;
    if (site.id.empty()) name.refuse("is empty", "give each site a name");
    if (const auto [first, is_new] = named.emplace(site.id, row); !is_new) {
      refuse_repeated_site(site, sites[first->second]);
    }
    read_site_details(site, [&](std::string_view key) -> std::optional<Field> {
      const std::optional<std::size_t> column = table.find_column(key);
      if (!column || trim_space(table.field(row, *column).text).empty()) return std::nullopt;
      return table.field(row, *column);
    });
    if (!site.coordinates) {
      throw InputError{
          site.where,
          fmt::format("{} has no coordinates, so its links have no distance", describe(site)),
          "give its latitude and longitude, in degrees"};
    }
  }
  return SiloNetwork{std::move(sites)};
}

}  // namespace astra::search::overlay
