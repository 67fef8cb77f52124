#include <algorithm>
#include <deque>
#include <iterator>
#include <sstream>
#include <utility>
#include <vector>

// Boost 1.74's own headers include ones that it has deprecated.
#define BOOST_ALLOW_DEPRECATED_HEADERS
#define BOOST_BIND_GLOBAL_PLACEHOLDERS
#include <boost/graph/graphml.hpp>
#include <fmt/core.h>
#include <pugixml.hpp>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/readers.hpp"

namespace astra::search::overlay {
namespace {

constexpr std::size_t kMaxGraphmlBytes = std::size_t{64} << 20U;

/// The vertices and edges of a GraphML file, as blocks in the file's order. Boost's reader gives
/// neither ids nor lines, and recurses without a limit, so the XML is checked and outlined here
/// first.
class GraphmlOutline : pugi::xml_tree_walker {
 public:
  GraphmlOutline(std::string_view text, const std::string& path) : text_{text}, path_{path} {
    const pugi::xml_parse_result parsed = document_.load_buffer(text.data(), text.size());
    if (!parsed) {
      throw InputError{{path, line_at(parsed.offset)},
                       fmt::format("the XML is broken: {}", parsed.description()),
                       "check that the file is whole"};
    }
    document_.traverse(*this);
    if (graphs_ != 1) {
      throw InputError{
          {path},
          fmt::format("the file has {} graphs", graphs_),
          "put all vertices and edges in one <graph>, with no other <graph> inside it"};
    }
  }

  /// The texts of these blocks live as long as the outline.
  std::vector<GmlEntry> vertices;
  std::vector<GmlEntry> edges;
  bool is_directed = false;

 private:
  /// The line of a byte. The offsets of successive calls must not fall.
  std::int64_t line_at(std::ptrdiff_t offset) {
    const auto end = std::clamp<std::ptrdiff_t>(offset, counted_, std::ssize(text_));
    line_ += std::count(text_.begin() + counted_, text_.begin() + end, '\n');
    counted_ = end;
    return line_;
  }

  GmlEntry block(pugi::xml_node element, std::initializer_list<const char*> keys) {
    GmlEntry entry{
        .key = element.name(), .line = line_at(element.offset_debug()), .is_block = true};
    for (const char* key : keys) {
      if (element.attribute(key).empty()) {
        throw InputError{{path_, entry.line},
                         fmt::format("the {} has no {}", entry.key, key),
                         fmt::format("add {}=\"...\"", key)};
      }
      entry.children.push_back(
          {.key = key, .text = element.attribute(key).value(), .line = entry.line});
    }
    return entry;
  }

  bool for_each(pugi::xml_node& element) override {
    const std::string_view name = element.name();
    if (std::cmp_greater(depth(), kMaxNesting) || name == "hyperedge") {
      throw InputError{{path_, line_at(element.offset_debug())},
                       name == "hyperedge"
                           ? "a hyperedge is no link"
                           : fmt::format("the XML passes the limit of {} levels", kMaxNesting),
                       "give a graph of plain vertices and edges"};
    }
    if (name == "graph") {
      ++graphs_;
      is_directed = block(element, {"edgedefault"}).children.front().text == "directed";
    }
    if (std::string_view{element.parent().name()} != "graph") return true;
    if (name == "node") vertices.push_back(block(element, {"id"}));
    if (name == "edge") edges.push_back(block(element, {"source", "target"}));
    return true;
  }

  std::string_view text_;
  const std::string& path_;
  pugi::xml_document document_;
  std::ptrdiff_t counted_ = 0;
  std::int64_t line_ = 1;
  int graphs_ = 0;
};

/// Puts the data that Boost reads into the outline's blocks. It takes them as text, since the Zoo
/// declares types, such as "integer", that GraphML lacks.
class GraphmlData : public boost::mutate_graph {
 public:
  explicit GraphmlData(GraphmlOutline& outline) : outline_{&outline} {}

  [[nodiscard]] bool is_directed() const override { return outline_->is_directed; }
  boost::any do_add_vertex() override { return vertices_++; }
  std::pair<boost::any, bool> do_add_edge(boost::any /*source*/, boost::any /*target*/) override {
    return {edges_++, true};
  }
  void set_graph_property(const std::string& /*name*/, const std::string& /*value*/,
                          const std::string& /*type*/) override {}
  void set_vertex_property(const std::string& name, boost::any vertex, const std::string& value,
                           const std::string& /*type*/) override {
    set(outline_->vertices, boost::any_cast<std::size_t>(vertex), name, value);
  }
  void set_edge_property(const std::string& name, boost::any edge, const std::string& value,
                         const std::string& /*type*/) override {
    set(outline_->edges, boost::any_cast<std::size_t>(edge), name, value);
  }

 private:
  /// Sets one value of a block. Boost gives a key's default first, and the value then replaces it.
  void set(std::vector<GmlEntry>& blocks, std::size_t index, const std::string& name,
           const std::string& value) {
    // Boost makes up a vertex for an edge's unknown end, which is refused later.
    if (index >= blocks.size() || name == "id" || name == "source" || name == "target") return;
    if (texts_.size() > kMaxDocumentValues) throw boost::parse_error{"it has too many values"};
    GmlEntry& block = blocks[index];
    std::erase_if(block.children, [&](const GmlEntry& entry) { return entry.key == name; });
    if (value.empty()) return;
    const std::string_view key = texts_.emplace_back(name);
    block.children.push_back({.key = key, .text = texts_.emplace_back(value), .line = block.line});
  }

  GraphmlOutline* outline_;
  std::deque<std::string> texts_;
  std::size_t vertices_ = 0;
  std::size_t edges_ = 0;
};

}  // namespace

SiloNetwork read_graphml(std::string_view text, const std::string& path, Warnings& warnings) {
  if (text.size() > kMaxGraphmlBytes) {
    throw InputError{{path},
                     fmt::format("the file passes the limit of {} MiB", kMaxGraphmlBytes >> 20U),
                     "for sites that are all linked, give a CSV of sites or of links"};
  }
  GraphmlOutline outline{text, path};
  GraphmlData data{outline};
  const auto refuse = [&](const std::exception& error) {
    throw InputError{{path},
                     fmt::format("this GraphML cannot be read: {}", error.what()),
                     "write it again with a tool such as NetworkX, or as GML"};
  };
  try {
    std::istringstream stream{std::string{text}};
    boost::read_graphml(stream, data, 0);
  } catch (const boost::graph_exception& error) {
    refuse(error);
  } catch (const std::runtime_error& error) {
    refuse(error);
  }

  GmlEntry graph{.key = "graph", .is_block = true, .children = std::move(outline.vertices)};
  std::ranges::move(outline.edges, std::back_inserter(graph.children));
  graph.children.push_back({"directed", outline.is_directed ? "1" : "0"});
  GmlEntry file;
  file.children.push_back(std::move(graph));
  return read_graph(file, GraphSyntax::graphml, path, warnings);
}

}  // namespace astra::search::overlay
