#pragma once

#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "backends/backend.hpp"

namespace astra::testing {

using namespace backends;

/// Those that play a fabric of footprints alone.
inline std::vector<Named<Backend>> backends_without_ports() {
  std::vector<Named<Backend>> rows{kBackends.begin(), kBackends.end()};
  std::erase_if(rows, [](const auto& row) { return traits_of(row.value).forwards; });
  return rows;
}

struct Stream {
  FootprintId footprint{};
  Bytes size;
  Time start{};
  std::uint32_t owner = 0;
  Bandwidth cap;
  Time delay{};
};

struct Played {
  std::vector<Time> sent;
  std::vector<Time> arrivals;
};

/// Plays streams that are sorted by start, and holds the network to its contract.
inline Played play(const std::unique_ptr<Network>& network, const std::vector<Stream>& streams,
                   bool runs_ahead = false) {
  constexpr Time kUnheard{-1};
  Played played{std::vector(streams.size(), kUnheard), std::vector(streams.size(), kUnheard)};
  std::uint32_t started = 0;
  for (Time now{};;) {
    for (; started < streams.size() && streams[started].start == now; ++started) {
      const Stream& stream = streams[started];
      network->start(
          now,
          {{stream.owner, 0, started}, stream.footprint, stream.size, stream.delay, stream.cap});
    }
    if (runs_ahead)
      network->run_ahead(started < streams.size() ? streams[started].start : kNoEvent);
    const Time event = network->next_event();
    if (started < streams.size() && streams[started].start < event) {
      now = streams[started].start;
      continue;
    }
    if (event == kNoEvent) break;
    EXPECT_GE(event, now);
    now = event;
    const NetworkEvents progress = network->advance_to(now);
    for (const TransferId id : progress.sent) {
      EXPECT_EQ(std::exchange(played.sent[id.message], now), kUnheard);
    }
    for (const Arrival& arrival : progress.arrivals) {
      EXPECT_GE(arrival.time, now);
      EXPECT_EQ(std::exchange(played.arrivals[arrival.id.message], arrival.time), kUnheard);
    }
  }
  for (std::size_t index = 0; index < streams.size(); ++index) {
    EXPECT_GE(played.sent[index], streams[index].start);
    EXPECT_GE(played.arrivals[index], played.sent[index]);
  }
  return played;
}

inline Played play(Backend backend, const Fabric& fabric, const std::vector<Stream>& streams) {
  return play(make_network(backend, fabric), streams);
}

inline std::vector<Time> arrivals_on(Backend backend, const Fabric& fabric,
                                     const std::vector<Stream>& streams) {
  return play(backend, fabric, streams).arrivals;
}

inline FootprintId add_route(Fabric& fabric, const std::vector<Load>& loads) {
  Time latency{};
  for (const Load& load : loads) latency += fabric.resource(load.resource).latency;
  return fabric.add_footprint(loads, latency);
}

}  // namespace astra::testing
