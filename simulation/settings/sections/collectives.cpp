// The keys of a cluster's collectives.

#include <algorithm>

#include "astra_core/limits.hpp"
#include "collectives/nccl/keys.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

using collectives::Algorithm;
using collectives::CollectivePolicy;
using collectives::KindPolicy;
using collectives::Pattern;

namespace {

KindPolicy read_algorithms(const Value& value, const Reading& reading) {
  KindPolicy kind;
  for (const Value& name : split_items(value)) read_algorithm(kind, name, reading);
  if (kind.algorithms == std::vector{Algorithm{}}) kind.algorithms.clear();
  return kind;
}

void set_every_algorithm(CollectivePolicy& policy, const Value& value, Reading& reading) {
  policy.kinds.fill(read_algorithms(value, reading));
}

void read_schedule_files(CollectivePolicy& policy, const Value& value, Reading& reading) {
  policy.schedule_files.clear();
  for (const Value& item : value.kind == Value::Kind::list ? value.children : std::vector{value}) {
    policy.schedule_files.push_back(codec::path.parse(item));
    reading.inputs.push_back(policy.schedule_files.back());
  }
}

Value write_schedule_files(const CollectivePolicy& policy) {
  Value list = list_of({});
  for (const std::string& path : policy.schedule_files)
    list.children.push_back(codec::path.print(path));
  return list.children.empty() ? Value{} : list;
}

Section<KindPolicy> make_kind_section() {
  Section<KindPolicy> section;
  section.add(
      {"algorithm"},
      [](KindPolicy& kind, const Value& value, Reading& reading) {
        kind = read_algorithms(value, reading);
      },
      [](const KindPolicy& kind) {
        Value list = list_of({});
        for (const std::string& name : collectives::algorithm_names(kind)) {
          list.children.push_back(scalar(name));
        }
        return list.children.empty() ? scalar("auto") : list;
      });
  section.add({"flat"}, &KindPolicy::flat, codec::boolean);
  section.add({"custom"}, &KindPolicy::custom, codec::path);
  return section;
}

void add_kinds(Section<CollectivePolicy>& section) {
  static const Section<KindPolicy> kind_section = make_kind_section();
  for (const auto& kind : kCollectiveKinds) {
    std::string name = std::string{"collectives."}.append(kind.name);
    std::ranges::replace(name, '-', '_');
    const std::size_t index = index_of(kind.value);
    section.add(
        {name,
         "The algorithm for this kind of collective, or a map of algorithm, flat and custom",
         {},
         SettingKey::Role::open},
        [index](CollectivePolicy& policy, const Value& value, Reading& reading) {
          if (value.kind == Value::Kind::map) {
            kind_section.read(policy.kinds[index], value, reading);
          } else {
            policy.kinds[index] = read_algorithms(value, reading);
          }
        },
        [index](const CollectivePolicy& policy) {
          const KindPolicy& chosen = policy.kinds[index];
          const bool plain = !chosen.flat && chosen.custom.empty();
          return plain ? kind_section.write(chosen, 0) : kind_section.write(chosen);
        });
  }
}

constexpr Codec<std::optional<Time>> kTimeOrAuto{
    [](const Value& value) {
      return is_word(value, "auto") ? std::nullopt : std::optional{codec::time.parse(value)};
    },
    [](const std::optional<Time>& time) {
      return time ? codec::time.print(*time) : scalar("auto");
    }};

Section<CollectivePolicy> make_collectives_section() {
  Section<CollectivePolicy> section;
  section.add({"collectives", "An algorithm for every collective, or a map of the keys below"},
              set_every_algorithm);
  section.add({"collectives.algorithm",
               "The collective algorithm: nccl, auto, synthesized, ring, one-way-ring, direct, "
               "directN (N peers at a time), halving-doubling, tree or in-network. A list such as "
               "ring,direct has one for each dimension, innermost first. synthesized,nccl runs "
               "synthesised schedules with NCCL's overheads",
               {"algorithm", "NAMES", Topic::collectives}},
              set_every_algorithm);
  add_kinds(section);
  section.add({"collectives.schedules",
               "A schedule from \"astra synthesize\", or an MSCCL XML file. Every communicator "
               "that it fits runs it",
               {.name = "collective-schedule",
                .argument = "FILE",
                .topic = Topic::collectives,
                .repeatable = true}},
              read_schedule_files, write_schedule_files);
  section.add({"collectives.chunks",
               "The number of chunks that a collective is cut into",
               {"chunks", "N", Topic::collectives}},
              &CollectivePolicy::chunks, codec::kCountOrAuto<kMaxChunks>);
  section.add({"collectives.active_chunks", "The number of chunks that run at once in a dimension"},
              &CollectivePolicy::active_chunks, codec::kCountOrAuto<kMaxChunks>);
  section.add({"collectives.hierarchy",
               "How a collective crosses dimensions: scatter, repeat or themis. auto is themis on "
               "TPUs from v4 on, and scatter elsewhere",
               {"hierarchy", "NAME", Topic::collectives}},
              &CollectivePolicy::hierarchy, codec::kChoice<collectives::kHierarchies>);
  section.add({"collectives.chunk_order",
               "Which waiting chunk a dimension takes next: arrival or smallest-first"},
              &CollectivePolicy::chunk_order, codec::kChoice<collectives::kChunkOrders>);
  section.add({"collectives.alternate_directions",
               "Whether every other chunk goes backwards round a one-way ring"},
              &CollectivePolicy::alternate_directions, codec::boolean);
  section.add({"collectives.flat_subgroups",
               "Whether a communicator of only some ranks runs as one phase, in the order in which "
               "they are listed, as in ASTRA-sim"},
              &CollectivePolicy::flat_subgroups, codec::boolean);
  section.add(
      {"collectives.endpoint_delay",
       "A delay at the start of each phase of a collective, and after each step's messages arrive"},
      &CollectivePolicy::endpoint_delay, codec::time);
  section.add({"collectives.subgroup_endpoint_delay",
               "The endpoint delay under flat_subgroups; auto is endpoint_delay"},
              &CollectivePolicy::subgroup_endpoint_delay, kTimeOrAuto);
  section.add({"collectives.reduction_bandwidth",
               "The bandwidth of the memory that a reduction reads and writes; with none, "
               "reductions take no time"},
              &CollectivePolicy::reduction_bandwidth, codec::bandwidth_or_none);
  nest_on_demand(section, "collectives.nccl.", collectives::nccl::tuning_keys(),
                 &CollectivePolicy::nccl);
  return section;
}

}  // namespace

const Section<CollectivePolicy>& collectives_section() {
  static const Section<CollectivePolicy> section = make_collectives_section();
  return section;
}

void read_algorithm(KindPolicy& kind, const Value& name, const Reading& reading) {
  if (is_word(name, "synthesised")) {
    kind.synthesized = true;
  } else if (is_word(name, "two-way-ring")) {
    kind.algorithms.push_back({Pattern::ring});
  } else if (conventions_of(reading).ring_is_one_way && is_word(name, "ring")) {
    kind.algorithms.push_back({Pattern::one_way_ring});
  } else {
    collectives::add_algorithm(kind, name.field());
  }
  // The two may go together: NCCL then runs the synthesised schedules, as the MSCCL runtimes do.
  if (kind.algorithms.empty()) return;
  if (kind.by_nccl) {
    throw InputError{name.where(), "nccl cannot be the algorithm of one dimension",
                     "give nccl alone: it chooses for all of them"};
  }
  if (kind.synthesized) {
    throw InputError{name.where(), "a synthesised collective spans all the dimensions",
                     "give synthesized alone, or synthesized,nccl to run it with NCCL's overheads"};
  }
}

}  // namespace astra::simulation
