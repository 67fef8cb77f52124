#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/files.hpp"
#include "search/overlay/graphs.hpp"

namespace astra::search::overlay {
namespace {

/// Finds a silo by its id, or else by a name that no other has.
class SiloIndex {
 public:
  explicit SiloIndex(std::span<const Site> sites) {
    for (Silo silo = 0; silo < sites.size(); ++silo) {
      const auto [entry, is_new] = silos_.emplace(sites[silo].name, silo);
      if (!is_new) entry->second = kNone;
    }
    for (Silo silo = 0; silo < sites.size(); ++silo) silos_[sites[silo].id] = silo;
  }

  [[nodiscard]] Silo find(const Field& field) const {
    const std::string_view text = trim_space(field.text);
    auto found = silos_.find(text);
    // A name that a spreadsheet would take for a formula is written with an apostrophe.
    if (found == silos_.end() && text.starts_with('\'')) found = silos_.find(text.substr(1));
    if (found == silos_.end()) {
      std::vector<std::string_view> known;
      known.reserve(silos_.size());
      for (const auto& [name, silo] : silos_) known.push_back(name);
      const bool is_number = text.find_first_not_of("0123456789") == std::string_view::npos;
      const std::string_view nearest = is_number ? "" : near_miss(text, known);
      field.refuse("is no silo of the network",
                   nearest.empty() ? "write a vertex's id or a site's name, as the network has it"
                                   : fmt::format("did you mean {}?", excerpt(nearest)));
    }
    if (found->second == kNone) field.refuse("is the label of several vertices", "write the id");
    return found->second;
  }

 private:
  std::map<std::string_view, Silo> silos_;
};

}  // namespace

Overlay read_overlay(const std::string& path, const SiloNetwork& network, Warnings& warnings) {
  constexpr auto kColumns = std::to_array<std::string_view>({"src", "dst"});
  const CsvTable table{read_text(path), path, kColumns};
  const std::size_t src = table.column("src");
  const std::size_t dst = table.column("dst");
  const SiloIndex index{network.sites()};
  Overlay arcs;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const Arc arc{index.find(table.field(row, src)), index.find(table.field(row, dst))};
    // Every silo keeps a share of its own model anyway.
    if (arc.src != arc.dst) arcs.push_back(arc);
  }
  std::ranges::sort(arcs);
  if (const auto repeats = std::ranges::unique(arcs); !repeats.empty()) {
    warnings.add(WarningCode::suspect, path + ": an arc that is listed again counts once",
                 std::ssize(repeats));
    arcs.erase(repeats.begin(), repeats.end());
  }
  if (const std::optional<Arc> gap = find_unreachable(network.size(), arcs)) {
    throw InputError{
        {path},
        fmt::format("the overlay is not strongly connected: no arcs lead from {} to {}",
                    describe(network.sites()[gap->src]), describe(network.sites()[gap->dst])),
        "add arcs until each silo reaches every other; a row is one direction, so list both for "
        "a pair that exchanges models"};
  }
  return arcs;
}

std::string overlay_csv(const Overlay& arcs, const SiloNetwork& network) {
  std::string text = "src,dst\n";
  for (const auto [src, dst] : arcs) {
    text += fmt::format("{},{}\n", csv_cell(network.sites()[src].id),
                        csv_cell(network.sites()[dst].id));
  }
  return text;
}

}  // namespace astra::search::overlay
