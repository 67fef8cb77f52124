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
    rows.add(
        {"entropy",
         "How NSCC picks a sprayed packet's path: oblivious, reps, bitmap, or by default mixed"},
        &S::entropy, codec::kChoice<kEntropies>);
    rows.add(
        {"trimming",
         "Whether a full queue trims an NSCC packet to its header, or drops it; by default true"},
        &S::trimming, codec::boolean);
    rows.add({"queue_size",
              "The size of a port's buffer under NSCC; by default one bandwidth-delay product"},
             &S::queue_size, kBufferSize<1>);
    return rows;
  }();
  return built;
}

void add_dcqcn_rows(Section<RoceSettings>& rows) {
  using S = RoceSettings;
  rows.add({"enable_qcn", "Whether switches put ECN marks on RoCE packets; by default true"},
           &S::enable_qcn, codec::boolean);
  rows.add(
      {"kmin_map", "The queue length in kB at which RoCE's ECN marks begin, for each port rate"},
      &S::kmin_map, kRateMap);
  rows.add({"kmax_map",
            "The queue length in kB beyond which every RoCE packet is marked, for each port rate"},
           &S::kmax_map, kRateMap);
  rows.add({"pmax_map",
            "The probability of an ECN mark at the queue length of kmax_map, for each port rate"},
           &S::pmax_map, kRateMap);
  rows.add({"alpha_resume_interval",
            "The period of the timer that updates DCQCN's alpha; by default 1 us"},
           &S::alpha_resume_interval, kTimerPeriod);
  rows.add({"rate_decrease_interval",
            "The least time between two of DCQCN's rate cuts; by default 4 us"},
           &S::rate_decrease_interval, kTimerPeriod);
  rows.add({"rp_timer", "The time between two of DCQCN's rate increases; by default 900 us"},
           &S::rp_timer, kTimerPeriod);
  rows.add(
      {"ewma_gain", "The gain of the moving average that gives DCQCN's alpha; by default 1/256"},
      &S::ewma_gain, codec::share);
  rows.add({"clamp_target_rate",
            "Whether every rate cut also lowers DCQCN's target rate; by default false"},
           &S::clamp_target_rate, codec::boolean);
  rows.add({"fast_recovery_times",
            "The number of DCQCN's rate increases before its target rate grows; by default 1"},
           &S::fast_recovery_times, codec::kInteger<std::uint32_t, 0, 1'000'000>);
  rows.add({"rate_ai", "The additive increase of DCQCN's target rate; by default 50 Mb/s"},
           &S::rate_ai, codec::bandwidth);
  rows.add({"rate_hai",
            "The hyper-additive increase of DCQCN's target rate, which follows the additive one; "
            "by default 100 Mb/s"},
           &S::rate_hai, codec::bandwidth);
  rows.add({"min_rate", "The lowest rate to which DCQCN cuts a flow; by default 100 Mb/s"},
           &S::min_rate, codec::bandwidth);
}

const Section<RoceSettings>& roce_section() {
  static const Section<RoceSettings> built = [] {
    using S = RoceSettings;
    Section<S> rows;
    rows.add(
        {"cc_mode", "RoCE's congestion control: by default 1, for DCQCN, or 12 for none"},
        [](S& roce, const Value& value, Reading&) {
          roce.cc_mode = codec::kInteger<std::uint32_t, 0, 1000>.parse(value);
          roce.cc_mode_where = value.where();
        },
        [](const S& roce) { return scalar(std::to_string(roce.cc_mode)); });
    rows.add({"buffer_size",
              "The size of a RoCE switch's shared buffer, in MiB if it has no unit; by default 32"},
             &S::buffer_size, kBufferSize<1 << 20>);
    rows.add({"has_win",
              "Whether a RoCE flow has a window of one bandwidth-delay product; by default true"},
             &S::has_win, codec::boolean);
    rows.add({"var_win", "Whether a RoCE flow's window shrinks with its rate; by default true"},
             &S::var_win, codec::boolean);
    rows.add({"global_t",
              "Whether all RoCE flows have the window of the longest route; by default false"},
             &S::global_t, codec::boolean);
    rows.add({"rate_bound", "Whether a RoCE flow is paced at its rate; by default true"},
             &S::rate_bound, codec::boolean);
    rows.add(
        {"ack_high_prio", "Whether a host that PFC has paused still sends ACKs; by default false"},
        &S::ack_high_prio, codec::boolean);
    rows.add({"whole_nanoseconds",
              "Whether a RoCE packet's time on a port is rounded to nanoseconds, as in ns-3; by "
              "default true"},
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
              "The packet backend's transport: nscc (Ultra Ethernet; the default), or roce, which "
              "also selects ecmp",
              {"transport", "NAME", Topic::simulation}},
             &S::kind, codec::kChoice<kTransportKinds>);
    rows.add({"packet_payload_size",
              "The bytes of payload in a full packet; by default 4086, or 1000 under RoCE"},
             &S::payload, codec::kCountOrAuto<64'000>);
    rows.add({"header_size",
              "The bytes of header that each packet adds; by default 64, or 36 under RoCE"},
             &S::header, codec::kCountOrAuto<1000>);
    rows.add({"fluid",
              "The dimensions that are played as fluid flows and not as packets, or none; by "
              "default the one inside a node"},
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
