// The keys of the packet backend's transport. RoCE's have the names and the units of ns-3's.

#include "simulation/settings/sections/transport.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "astra_core/text.hpp"

namespace astra::simulation {

using backends::Entropy;
using backends::NsccSettings;
using backends::RateMap;
using backends::RoceSettings;
using backends::TransportKind;
using backends::TransportSettings;
using topologies::Routing;

namespace {

constexpr auto kTransportKinds = std::to_array<Named<TransportKind>>({
    {"nscc", TransportKind::nscc},
    {"roce", TransportKind::roce},
});

constexpr auto kEntropies = std::to_array<Named<Entropy>>({
    {"oblivious", Entropy::oblivious},
    {"reps", Entropy::reps},
    {"bitmap", Entropy::bitmap},
    {"mixed", Entropy::mixed},
});

bool has_unit(const Value& value) {
  const std::string_view text = trim_space(value.field().text);
  return !text.empty() && text.back() != '.' &&
         std::isdigit(static_cast<unsigned char>(text.back())) == 0;
}

constexpr Codec<Time> kTimerPeriod{
    [](const Value& value) {
      const Time time =
          has_unit(value) ? parse_time(value.field()) : parse_time_in(value.field(), 1us);
      if (time < 1ns || time > 10s) {
        value.field().refuse("is not from 1 ns to 10 s", "a bare number is microseconds");
      }
      return time;
    },
    [](const Time& time) { return codec::time.print(time); }};

/// "auto" stands for zero, and a bare number counts `Unit` bytes.
template <std::int64_t Unit>
constexpr Codec<Bytes> kBufferSize{
    [](const Value& value) {
      if (is_word(value, "auto")) return Bytes{};
      const double bytes = has_unit(value) ? static_cast<double>(parse_size(value.field()).count)
                                           : parse_number(value.field()) * Unit;
      if (bytes < 1024 || bytes > 0x1p40) {
        value.field().refuse("is not from 1 KiB to 1 TiB", "write it with its unit, as in 8MiB");
      }
      return Bytes{static_cast<std::int64_t>(bytes)};
    },
    [](const Bytes& size) {
      return scalar(size == Bytes{} ? "auto" : fmt::format("{} B", size.count));
    }};

/// "2 100000000000 400 400000000000 800": a count, and then each rate in bit/s with its value.
constexpr Codec<RateMap> kRateMap{
    [](const Value& value) {
      std::vector<Value> words = split_items(value, " \t,");
      std::erase_if(words, [](const Value& word) { return trim_space(word.text).empty(); });
      if (words.size() < 3 || words.size() % 2 == 0 ||
          parse_number(words[0].field()) * 2 != static_cast<double>(words.size() - 1)) {
        value.field().refuse(
            "is not a count and that many pairs of a rate and a value",
            "write it as 2 100000000000 400 400000000000 800, with rates in bit/s");
      }
      RateMap map;
      for (std::size_t word = 1; word < words.size(); word += 2) {
        const std::int64_t bits = parse_integer(words[word].field(), 8, std::int64_t{1} << 60U);
        map.push_back({Bandwidth{bits / 8}, parse_number(words[word + 1].field())});
      }
      std::ranges::stable_sort(map, {}, &backends::RatePoint::rate);
      return map;
    },
    [](const RateMap& map) {
      std::string text = std::to_string(map.size());
      for (const auto& [rate, value] : map) {
        text += fmt::format(" {} {}", 8 * rate.bytes_per_second, value);
      }
      return scalar(text);
    }};

using DimensionNames = std::optional<std::vector<std::string>>;

constexpr Codec<DimensionNames> kFluidDimensions{
    [](const Value& value) -> DimensionNames {
      if (is_word(value, "auto")) return std::nullopt;
      std::vector<std::string> names;
      if (is_word(value, "none")) return names;
      for (const Value& item : split_items(value)) names.emplace_back(item.field().text);
      return names;
    },
    [](const DimensionNames& names) {
      if (!names) return scalar("auto");
      return scalar(names->empty() ? "none" : fmt::format("{}", fmt::join(*names, ",")));
    }};

const Section<NsccSettings>& nscc_section() {
  static const Section<NsccSettings> built = [] {
    using S = NsccSettings;
    Section<S> rows;
    rows.add({"entropy", "NSCC under spray: oblivious, reps, bitmap, or by default mixed"},
             &S::entropy, codec::kChoice<kEntropies>);
    rows.add({"trimming", "NSCC: a full queue trims a packet; if false, it drops it"}, &S::trimming,
             codec::boolean);
    rows.add({"queue_size", "NSCC: a port's buffer; by default one bandwidth-delay product"},
             &S::queue_size, kBufferSize<1>);
    return rows;
  }();
  return built;
}

void add_dcqcn_rows(Section<RoceSettings>& rows) {
  using S = RoceSettings;
  rows.add({"enable_qcn", "RoCE: switches mark packets"}, &S::enable_qcn, codec::boolean);
  rows.add({"kmin_map", "RoCE: the queue in kB at which marks begin, by a port's rate"},
           &S::kmin_map, kRateMap);
  rows.add({"kmax_map", "RoCE: the queue in kB beyond which all is marked"}, &S::kmax_map,
           kRateMap);
  rows.add({"pmax_map", "RoCE: the chance of a mark at that queue"}, &S::pmax_map, kRateMap);
  rows.add({"alpha_resume_interval", "DCQCN: the period of alpha's timer; by default 1 us"},
           &S::alpha_resume_interval, kTimerPeriod);
  rows.add({"rate_decrease_interval", "DCQCN: the least time between cuts; by default 4 us"},
           &S::rate_decrease_interval, kTimerPeriod);
  rows.add({"rp_timer", "DCQCN: the time between raises; by default 900 us"}, &S::rp_timer,
           kTimerPeriod);
  rows.add({"ewma_gain", "DCQCN: the gain of alpha; by default 1/256"}, &S::ewma_gain,
           codec::share);
  rows.add({"clamp_target_rate", "DCQCN: every cut lowers the target rate"}, &S::clamp_target_rate,
           codec::boolean);
  rows.add({"fast_recovery_times", "DCQCN: raises before the target grows; by default 1"},
           &S::fast_recovery_times, codec::kInteger<std::uint32_t, 0, 1'000'000>);
  rows.add({"rate_ai", "DCQCN: the target's first step; by default 50 Mb/s"}, &S::rate_ai,
           codec::bandwidth);
  rows.add({"rate_hai", "DCQCN: its later steps; by default 100 Mb/s"}, &S::rate_hai,
           codec::bandwidth);
  rows.add({"min_rate", "DCQCN: the least rate; by default 100 Mb/s"}, &S::min_rate,
           codec::bandwidth);
}

const Section<RoceSettings>& roce_section() {
  static const Section<RoceSettings> built = [] {
    using S = RoceSettings;
    Section<S> rows;
    rows.add(
        {"cc_mode", "RoCE: by default 1, for DCQCN; 12 for no congestion control"},
        [](S& roce, const Value& value, Reading&) {
          roce.cc_mode = codec::kInteger<std::uint32_t, 0, 1000>.parse(value);
          roce.cc_mode_where = value.where();
        },
        [](const S& roce) { return scalar(std::to_string(roce.cc_mode)); });
    rows.add({"buffer_size", "RoCE: a switch's memory, in MiB if bare; by default 32"},
             &S::buffer_size, kBufferSize<1 << 20>);
    rows.add({"has_win", "RoCE: a flow keeps one bandwidth-delay product in flight at most"},
             &S::has_win, codec::boolean);
    rows.add({"var_win", "RoCE: that window shrinks with the rate"}, &S::var_win, codec::boolean);
    rows.add({"global_t", "RoCE: all flows have the window of the longest route"}, &S::global_t,
             codec::boolean);
    rows.add({"rate_bound", "RoCE: a flow is paced at its rate"}, &S::rate_bound, codec::boolean);
    rows.add({"ack_high_prio", "RoCE: a paused host still sends ACKs"}, &S::ack_high_prio,
             codec::boolean);
    rows.add({"whole_nanoseconds", "RoCE: a packet's time on a port is rounded, as in ns-3"},
             &S::whole_nanoseconds, codec::boolean);
    add_dcqcn_rows(rows);
    return rows;
  }();
  return built;
}

/// The keys whose values are not the defaults.
template <typename T>
std::vector<std::string> changed_keys(const Section<T>& section, const T& values) {
  std::vector<std::string> keys;
  for (std::size_t row = 0; row < section.keys().size(); ++row) {
    if (section.write(values, row).text == section.write(T{}, row).text) continue;
    keys.push_back("transport." + section.keys()[row].name);
  }
  return keys;
}

}  // namespace

const Section<TransportSettings>& transport_section() {
  static const Section<TransportSettings> built = [] {
    using S = TransportSettings;
    Section<S> rows;
    rows.add({"name",
              "The packet backend's: nscc (Ultra Ethernet; the default), or roce, with ecmp",
              {"transport", "NAME", Topic::simulation}},
             &S::kind, codec::kChoice<kTransportKinds>);
    rows.add({"packet_payload_size", "Bytes in a full packet; by default 4086, or RoCE's 1000"},
             &S::payload, codec::kCountOrAuto<64'000>);
    rows.add({"header_size", "Bytes that each packet adds; by default 64, or RoCE's 36"},
             &S::header, codec::kCountOrAuto<1000>);
    rows.add({"fluid", "Dimensions without packets, or none; by default the one inside a server"},
             &S::fluid, kFluidDimensions);
    rows.nest("", nscc_section(), &S::nscc);
    rows.nest("", roce_section(), &S::roce);
    return rows;
  }();
  return built;
}

void use_transport(Settings& settings, TransportSettings transport) {
  const bool was_roce = settings.transport && settings.transport->kind == TransportKind::roce;
  Routing& routing = settings.cluster.network.routing;
  if (transport.kind == TransportKind::roce && !was_roce && routing == Routing::spray) {
    routing = Routing::ecmp;
  }
  settings.transport = std::make_shared<const TransportSettings>(std::move(transport));
}

// Only what differs from the defaults is written, since most runs have no use for any of it.
void add_transport_keys(Section<Settings>& table) {
  const Section<TransportSettings>* section = &transport_section();
  for (std::size_t row = 0; row < section->keys().size(); ++row) {
    SettingKey key = section->keys()[row];
    key.name = "transport." + key.name;
    table.add(
        std::move(key),
        [=](Settings& settings, const Value& value, Reading& reading) {
          TransportSettings transport =
              settings.transport ? *settings.transport : TransportSettings{};
          section->apply(transport, {row, value}, reading);
          use_transport(settings, std::move(transport));
        },
        [=](const Settings& settings) {
          if (!settings.transport) return Value{};
          Value value = section->write(*settings.transport, row);
          return row > 0 && value.text == section->write({}, row).text ? Value{} : value;
        });
  }
}

void check_transport(Settings& settings) {
  const topologies::NetworkSpec& network = settings.cluster.network;
  if (network.queue_pairs > 1 && network.routing != Routing::ecmp) {
    settings.warnings.add(WarningCode::ignored,
                          "--queue-pairs has an effect only under --routing ecmp");
  }
  if (!backends::traits_of(settings.backend).forwards || !settings.transport) return;
  const TransportSettings& transport = *settings.transport;
  for (const std::string& key : transport.kind == TransportKind::roce
                                    ? changed_keys(nscc_section(), transport.nscc)
                                    : changed_keys(roce_section(), transport.roce)) {
    settings.warnings.add(WarningCode::ignored,
                          fmt::format("{} has no effect under --transport {}", key,
                                      name_of(transport.kind, kTransportKinds)));
  }
}

}  // namespace astra::simulation
