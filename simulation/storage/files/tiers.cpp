#include "simulation/storage/files/tiers.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::simulation::storage {
namespace {

constexpr Codec<double> kCallRate{
    [](const Value& value) {
      if (is_word(value, "none")) return 0.0;
      const double rate = parse_number(value.field());
      if (rate < 1) {
        value.field().refuse("is below one call a second",
                             "give a rate such as 50000, or \"none\" for no limit");
      }
      return rate;
    },
    [](const double& rate) { return rate == 0 ? scalar("none") : codec::factor.print(rate); }};

constexpr Codec<Bytes> kBlockSize{
    parse_block_size, [](const Bytes& size) {
      return size == Tier{}.block_size ? scalar("max") : codec::size_or_none.print(size);
    }};

Section<Tier> make_tier_section() {
  Section<Tier> section;
  section.add({"name", "The tier's name in results and in keys"}, &Tier::name, codec::text);
  section.add(
      {"quota", "The most that each node may put on the tier; the last tier needs no quota"},
      [](Tier& tier, const Value& value, Reading&) { tier.quota = parse_size(value.field()); });
  section.add(
      {"read_bandwidth",
       "The read bandwidth of each node's device, or for the last tier, of all nodes together"},
      [](Tier& tier, const Value& value, Reading&) {
        tier.read_bandwidth = parse_bandwidth(value.field());
      });
  section.add({"write_bandwidth",
               "The write bandwidth of each node's device, which its reads do not share"},
              [](Tier& tier, const Value& value, Reading&) {
                tier.write_bandwidth = parse_bandwidth(value.field());
              });
  section.add({"node_bandwidth", "The highest bandwidth at which one node reads from the tier"},
              &Tier::node_bandwidth, codec::bandwidth_or_none);
  section.add({"stream_bandwidth", "The highest bandwidth of one read or write"},
              &Tier::stream_bandwidth, codec::bandwidth_or_none);
  section.add({"latency", "The latency of each read and write"}, &Tier::latency, codec::time);
  section.add({"metadata_latency", "The latency of each open, close, stat and mmap"},
              &Tier::metadata_latency, codec::time);
  section.add({"iops", "The most reads and writes that the tier serves in a second"}, &Tier::iops,
              kCallRate);
  section.add({"metadata_iops", "The most metadata calls that the tier serves in a second"},
              &Tier::metadata_iops, kCallRate);
  section.add({"block_size", "The size of the largest read or write; max is 2^31 - 1 bytes"},
              &Tier::block_size, kBlockSize);
  section.add({"copy_threads",
               "The size of the tier's own pool of copy threads; auto shares the scenario's pool"},
              &Tier::copy_threads, codec::kCountOrAuto<kMaxThreads>);
  return section;
}

void check_names(const std::vector<Tier>& tiers) {
  for (auto tier = tiers.begin(); tier != tiers.end(); ++tier) {
    const Field name{tier->name, "tier name", tier->where};
    if (trim_space(tier->name).empty() || tier->name.find('.') != std::string::npos) {
      name.refuse("cannot be part of a key", "give a name without dots, such as ssd");
    }
    if (std::any_of(tiers.begin(), tier,
                    [&](const Tier& other) { return same_name(other.name, tier->name); })) {
      name.refuse("is used twice", "give each tier its own");
    }
  }
}

}  // namespace

Bytes parse_positive_size(const Value& value) {
  const Bytes size = parse_size(value.field());
  if (size == Bytes{}) value.field().refuse("is zero", "give a size such as 256 KiB or 100 MB");
  return size;
}

Bytes parse_block_size(const Value& value) {
  return is_word(value, "max") ? Tier{}.block_size : parse_positive_size(value);
}

const Section<Tier>& tier_section() {
  static const Section<Tier> section = make_tier_section();
  return section;
}

std::vector<Tier> blank_tiers(const Value& list) {
  const std::size_t count = list.children.size();
  if (count > kMaxTiers) {
    throw InputError{list.where(), fmt::format("there are {} tiers", count),
                     fmt::format("list at most {}", kMaxTiers)};
  }
  std::vector<Tier> tiers(count);
  for (std::size_t index = 0; index < count; ++index) {
    tiers[index].name = index + 1 == count ? "pfs" : fmt::format("tier{}", index + 1);
    tiers[index].where = list.children[index].where();
  }
  return tiers;
}

void read_tiers(std::vector<Tier>& tiers, const Value& value, Reading& reading) {
  const bool is_list = value.kind == Value::Kind::list;
  const std::vector<Value>& entries = is_list ? value.children : value.entries();
  if (value.kind != Value::Kind::map || tiers.empty()) {
    tiers = blank_tiers(value);
    for (std::size_t index = 0; index < tiers.size(); ++index) {
      if (!is_list) tiers[index].name = entries[index].key;
      tier_section().read(tiers[index], entries[index], reading);
    }
  } else {
    for (const Value& entry : entries) {
      std::vector<std::string_view> names(tiers.size());
      std::ranges::transform(tiers, names.begin(), &Tier::name);
      const std::size_t index = choose_name({entry.key, "tier", entry.where()}, names);
      tier_section().read(tiers[index], entry, reading);
    }
  }
  check_names(tiers);
}

}  // namespace astra::simulation::storage
