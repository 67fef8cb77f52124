// The keys of slow and failed NPUs and links, for the whole run or for a part of it.

#include <array>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/limits.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

using topologies::LinkFault;
using topologies::NetworkSpec;

namespace {

struct FaultTimes {
  Time start{};
  Time end = Time::max();
};

/// A part as a flag names it: "PART=SHARE" if it is slow, or "PART" if it has failed; and after
/// either, "@START" or "@START..END".
struct FaultItem {
  Value part;
  double speed = 0;
  std::optional<FaultTimes> times;
};

FaultTimes read_fault_times(const Field& start, const Field* end) {
  const FaultTimes times{parse_time(start), end == nullptr ? Time::max() : parse_time(*end)};
  if (end != nullptr && times.end <= times.start) {
    end->refuse(fmt::format("is no later than the start, {}", start.text),
                "give the time at which the fault ends, as in 2ms..4ms, and not its length");
  }
  return times;
}

FaultItem read_fault_item(const Value& item, bool failed, std::string_view form,
                          std::string_view hint) {
  const std::vector<Value> timed = split_items(item, "@");
  const std::vector<Value> parts = timed.empty() ? timed : split_items(timed.front(), "=");
  if (timed.size() > 2 || parts.size() != (failed ? 1 : 2) || item.text.ends_with('@')) {
    item.field().refuse(fmt::format("is not {}", form), hint);
  }
  FaultItem fault{parts[0], failed ? 0 : parse_speed(parts[1])};
  if (timed.size() == 1) return fault;
  const std::string_view text = timed[1].text;
  const std::size_t dots = text.find("..");
  const Field start{text.substr(0, dots), timed[1].key, timed[1].where()};
  if (dots == std::string_view::npos) {
    fault.times = read_fault_times(start, nullptr);
  } else {
    const Field end{text.substr(dots + 2), timed[1].key, timed[1].where()};
    fault.times = read_fault_times(start, &end);
  }
  return fault;
}

Value fault_item(const std::string& part, double speed, const std::optional<FaultTimes>& times) {
  std::string text = speed == 0 ? part : fmt::format("{}={}", part, speed);
  if (times) text += "@" + codec::time.print(times->start).text;
  if (times && times->end != Time::max()) text += ".." + codec::time.print(times->end).text;
  return scalar(text);
}

NpuId read_faulty_npu(const Field& field) {
  return static_cast<NpuId>(parse_integer(field, 0, kMaxNpus - 1));
}

NpuFault npu_fault(const Field& npu, double speed, FaultTimes times) {
  if (speed == 0 && times.end == Time::max()) {
    npu.refuse(
        "fails and never recovers, so the step would never end",
        "give an end, as in 3@100ms..300ms; \"astra forecast\" plays failures that stop a job");
  }
  return {.npu = read_faulty_npu(npu),
          .speed = speed,
          .start = times.start,
          .end = times.end,
          .where = npu.where};
}

void add_npu_faults(Section<Settings>& table, SettingKey key, bool failed) {
  const auto is_listed = [failed](const NpuFault& fault) { return (fault.speed == 0) == failed; };
  table.add(
      std::move(key),
      [=](Settings& settings, const Value& value, Reading&) {
        std::erase_if(settings.npu_faults, is_listed);
        std::map<NpuId, double> speeds;
        for (const Value& item : split_items(value)) {
          const auto [npu, speed, times] =
              failed ? read_fault_item(item, true, "NPU@START..END", "write it as 17@100ms..300ms")
                     : read_fault_item(item, false, "NPU=SHARE", "write it as 17=0.5");
          if (times || failed) {
            settings.npu_faults.push_back(
                npu_fault(npu.field(), speed, times.value_or(FaultTimes{})));
          } else {
            speeds[read_faulty_npu(npu.field())] = speed;
          }
        }
        if (failed) return;
        settings.slow_npus.clear();
        for (const auto& [npu, speed] : speeds) settings.slow_npus.push_back({npu, speed});
      },
      [=](const Settings& settings) {
        Value list = list_of({});
        for (const auto& [npu, speed] : settings.slow_npus) {
          if (!failed)
            list.children.push_back(fault_item(std::to_string(index_of(npu)), speed, {}));
        }
        for (const NpuFault& fault : settings.npu_faults) {
          if (!is_listed(fault)) continue;
          list.children.push_back(fault_item(std::to_string(index_of(fault.npu)), fault.speed,
                                             FaultTimes{fault.start, fault.end}));
        }
        return failed && list.children.empty() ? Value{} : list;
      });
}

void read_link_fault(NetworkSpec& network, const Value& item, bool failed) {
  const std::string_view form = failed ? "A:B" : "A:B=SHARE";
  const std::string hint = fmt::format(
      "name the link by its two ends, as in 3:4{0} or 3:rail.leaf0{0}", failed ? "" : "=0.5");
  const auto [link, speed, times] = read_fault_item(item, failed, form, hint);
  const std::vector<Value> ends = split_items(link, ":");
  if (ends.size() != 2) item.field().refuse(fmt::format("is not {}", form), hint);
  LinkFault fault{ends[0].text, ends[1].text, speed, item.where()};
  if (times) {
    network.timed_faults.push_back({std::move(fault), times->start, times->end});
  } else {
    network.faults.push_back(std::move(fault));
  }
}

void add_link_faults(Section<NetworkSpec>& section, SettingKey key, bool failed) {
  const auto is_listed = [failed](const LinkFault& fault) { return (fault.speed == 0) == failed; };
  section.add(
      std::move(key),
      [=](NetworkSpec& network, const Value& value, Reading&) {
        std::erase_if(network.faults, is_listed);
        std::erase_if(network.timed_faults, [&](auto& timed) { return is_listed(timed.fault); });
        for (const Value& item : split_items(value)) read_link_fault(network, item, failed);
      },
      [=](const NetworkSpec& network) {
        Value list = list_of({});
        const auto add = [&](const LinkFault& fault, const std::optional<FaultTimes>& times) {
          if (!is_listed(fault)) return;
          list.children.push_back(fault_item(fault.first + ":" + fault.second, fault.speed, times));
        };
        for (const LinkFault& fault : network.faults) add(fault, {});
        for (const auto& [fault, start, end] : network.timed_faults) {
          add(fault, FaultTimes{start, end});
        }
        return list;
      });
}

void read_fault_row(Settings& settings, const CsvRow& row) {
  const Field speed_cell = row["speed"];
  const double speed = parse_share(speed_cell) == 0 ? 0 : parse_speed(scalar_of(speed_cell));
  const Field end = row["end"];
  const FaultTimes times = read_fault_times(row["start"], end.text.empty() ? nullptr : &end);
  const std::string src{row["src"].text};
  const std::string dst{row["dst"].text};
  const bool is_npu = !row["npu"].text.empty();
  if (src.empty() != is_npu || dst.empty() != is_npu) {
    throw InputError{speed_cell.where, "the row does not name one NPU or one link",
                     "fill in either npu, or both src and dst"};
  }
  if (is_npu) {
    settings.npu_faults.push_back(npu_fault(row["npu"], speed, times));
  } else {
    settings.cluster.network.timed_faults.push_back(
        {{src, dst, speed, speed_cell.where}, times.start, times.end});
  }
}

void read_fault_table(Settings& settings, const Value& value, Reading& reading) {
  constexpr auto kRequired = std::to_array<std::string_view>({"speed", "start"});
  constexpr auto kOptional = std::to_array<std::string_view>({"npu", "src", "dst", "end"});
  const std::string path = codec::path.parse(value);
  const CsvTable table{read_input(path, FileKind::faults, reading), path, kRequired, kOptional};
  for (std::size_t row = 0; row < table.row_count(); ++row) read_fault_row(settings, {table, row});
}

}  // namespace

void add_link_fault_keys(Section<NetworkSpec>& section) {
  add_link_faults(
      section,
      {"slow_links",
       "Slows a link to a share of its bandwidth, as in 3:rail.leaf0=0.5, or only for a time, as "
       "in 3:4=0.5@2ms..4ms",
       {.name = "slow-link", .argument = "A:B=SHARE", .topic = Topic::cluster, .repeatable = true}},
      false);
  add_link_faults(
      section,
      {"failed_links",
       "Takes a link down, as in 3:4, or only for a time, as in 3:4@2ms..4ms. Traffic is routed "
       "round it",
       {.name = "fail-link", .argument = "A:B", .topic = Topic::cluster, .repeatable = true}},
      true);
  section.add(
      {"reroute_delay",
       "The time from a link's failure or recovery until the routes change (default: 0)",
       {"reroute-delay", "TIME", Topic::cluster}},
      [](NetworkSpec& network, const Value& value, Reading&) {
        network.reroute_delay = codec::time.parse(value);
      },
      [](const NetworkSpec& network) {
        return network.reroute_delay == Time{} ? Value{} : codec::time.print(network.reroute_delay);
      });
}

void add_fault_keys(Section<Settings>& table) {
  add_npu_faults(
      table,
      {"slow_npus",
       "Slows one NPU's compute to a share of its speed, as in 17=0.5, or only for a time, as in "
       "17=0.5@1s..2s",
       {.name = "slow-npu", .argument = "NPU=SHARE", .topic = Topic::workload, .repeatable = true}},
      false);
  add_npu_faults(table,
                 {"failed_npus",
                  "Stops one NPU's compute for a time, as in 17@100ms..300ms",
                  {.name = "fail-npu",
                   .argument = "NPU@START..END",
                   .topic = Topic::workload,
                   .repeatable = true}},
                 true);
  table.add({"faults",
             "A CSV file of NPUs and links that slow down or fail. Its columns are npu (or src and "
             "dst), speed, start and end",
             {"faults", "FILE", Topic::cluster}},
            read_fault_table);
}

}  // namespace astra::simulation
