#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/files.hpp"
#include "search/overlay/files/readers.hpp"
#include "simulation/settings/files/other_tools.hpp"

namespace astra::search::overlay {

SiloNetwork read_silo_network(const std::string& path, Warnings& warnings) {
  const std::string text = read_text(path);
  simulation::refuse_other_tools_file(path, text);
  const std::string folded = fold_case(text);
  const auto has = [&](std::string_view word) { return folded.find(word) != std::string::npos; };
  if (trim_space(text).starts_with('<')) {
    if (has("<graphml")) return read_graphml(text, path, warnings);
  } else if (looks_like_gml(text)) {
    return read_graph(parse_gml(text, path), GraphSyntax::gml, path, warnings);
  } else if (has("latitude")) {
    return read_site_table(text, path, warnings);
  } else if (has("src") && has("dst")) {
    return read_link_table(text, path, warnings);
  }
  throw InputError{
      {path},
      "the file is not GML, GraphML, or a table of sites or links",
      "give a \"graph [ ... ]\" of vertices and edges, or a CSV that begins with the row "
      "\"name,latitude,longitude\" or \"src,dst,latency_ms,bandwidth_Gbps\""};
}

}  // namespace astra::search::overlay
