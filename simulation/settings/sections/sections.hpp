#pragma once

#include "simulation/settings/section.hpp"
#include "simulation/settings/settings.hpp"

// The table of settings, one section a file. A new section is nested into the one that owns it.

namespace astra::simulation {

[[nodiscard]] const Section<Settings>& settings_table();
[[nodiscard]] const Section<Job>& job_section();
[[nodiscard]] const Section<Cluster>& cluster_section();
[[nodiscard]] const Section<workloads::Npu>& npu_section();
[[nodiscard]] const Section<topologies::NetworkSpec>& network_section();
[[nodiscard]] const Section<topologies::DimensionSpec>& dimension_section();
[[nodiscard]] const Section<collectives::CollectivePolicy>& collectives_section();
[[nodiscard]] const Section<topologies::Prices>& prices_section();
[[nodiscard]] const Section<topologies::PartPrices>& part_prices_section();

/// A job with the defaults. Its collectives go in one order on every rank, as on hardware, so that
/// unequal ranks cannot stall.
[[nodiscard]] inline Job default_job() { return {.workload = {.in_program_order = true}}; }

/// Adds the row that says which version of the format a file has.
template <typename T>
void add_version(Section<T>& section) {
  section.add(
      {"version", "The version of the file format, which is 1"},
      [](T&, const Value& value, Reading&) {
        if (!is_word(value, "1")) {
          value.field().refuse("is not a format that this program reads", "it reads version 1");
        }
      },
      [](const T&) { return scalar("1"); });
}

/// Reads a cluster from a preset's name, a file's path, or a map in the form of such a file.
[[nodiscard]] Cluster read_cluster(const Value& value, Reading& reading);
[[nodiscard]] workloads::Npu read_npu_preset(const Value& name, Reading& reading);
/// Adds one name of a list of algorithms to a kind's policy, by the conventions of its file.
void read_algorithm(collectives::KindPolicy& kind, const Value& name, const Reading& reading);

/// Adds the rows of slow and failed links.
void add_link_fault_keys(Section<topologies::NetworkSpec>& section);
/// Adds the rows of slow and failed NPUs, and of the table of faults. They must follow the
/// cluster's rows.
void add_fault_keys(Section<Settings>& table);

/// Adds the rows `model.*`, `stack.*`, `plan.*` and `run.*`.
void add_training_keys(Section<Job>& section);

/// Writes a dimension, with only the keys that its shape uses.
[[nodiscard]] Value write_dimension(const topologies::DimensionSpec& dimension);
/// Adds the rows that make a dimension a graph.
void add_graph_keys(Section<topologies::DimensionSpec>& section);
/// Sets a dimension's sides, from "4x8" or a list, and the size that they imply.
void set_sides(topologies::DimensionSpec& dimension, const Value& value);
/// Refuses a dimension that lacks something, and warns of keys that its shape does not use.
void check_dimension(const topologies::DimensionSpec& dimension, Warnings& warnings);
/// How many algorithms a list needs to have one for each dimension.
[[nodiscard]] std::size_t logical_dimensions(const topologies::NetworkSpec& network);

}  // namespace astra::simulation
