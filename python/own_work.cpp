#include "python/own_work.hpp"

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <pybind11/stl.h>

#include "astra_core/quantity.hpp"
#include "collectives/synthesis/library.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/program_builder.hpp"

namespace astra::python {

using workloads::ProgramBuilder;

namespace {

/// An operation as Python hands it over: its kind, its name, its picoseconds or bytes, its group or
/// peer, its root or tag, and the operations of its rank that it waits for.
using Operation = std::tuple<std::string, std::string, std::int64_t, std::uint32_t, std::uint32_t,
                             ProgramBuilder::After>;

void add_operation(const Operation& operation, ProgramBuilder& rank) {
  const auto& [what, name, amount, partner, detail, after] = operation;
  if (what == "compute") {
    rank.compute(name, Time{amount}, after);
  } else if (what == "send") {
    rank.send(name, {partner, detail}, Bytes{amount}, after);
  } else if (what == "receive") {
    rank.receive(name, {partner, detail}, Bytes{amount}, after);
  } else {
    const CollectiveKind kind = parse_choice({what, "collective"}, kCollectiveKinds);
    rank.op(rank.collective(name, kind, Bytes{amount}, partner, after)).root = detail;
  }
}

void write_own_workload(const std::string& prefix, const std::vector<std::vector<Rank>>& groups,
                        const std::vector<std::vector<Operation>>& ranks) {
  workloads::Workload workload{prefix};
  for (const std::vector<Rank>& members : groups) {
    workload.groups.push_back({std::to_string(workload.groups.size() + 1), members});
  }
  for (const std::vector<Operation>& operations : ranks) {
    ProgramBuilder rank;
    for (const Operation& operation : operations) add_operation(operation, rank);
    rank.add_rank_to(workload);
  }
  workloads::write_chakra(workload, prefix);
}

/// The kind of collective that the file performs, and among how many ranks.
std::pair<std::string_view, std::uint32_t> verify_schedule(const std::string& path) {
  const collectives::synthesis::ExplicitCollective collective =
      collectives::synthesis::Library::read_chunk_schedule(path).collective;
  return {name_of(collective.kind, kCollectiveKinds), collective.steps->members};
}

}  // namespace

void define_own_work(pybind11::module_& module) {
  module.def("picoseconds",
             [](const std::string& text) { return parse_time({text, "duration"}).count(); });
  module.def("byte_count",
             [](const std::string& text) { return parse_size({text, "size"}).count; });
  module.def("collective_kind", [](const std::string& text) {
    return name_of(parse_choice({text, "collective"}, kCollectiveKinds), kCollectiveKinds);
  });
  module.def("write_workload", write_own_workload);
  module.def("verify_schedule", verify_schedule);
}

}  // namespace astra::python
