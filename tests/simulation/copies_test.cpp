// Copies to the host and to storage. 1 GB/s is 1 byte/ns.

#include <gmock/gmock.h>

#include "backends/packet/transport_settings.hpp"
#include "simulation/forecast/fleet.hpp"
#include "tests/simulation/setups.hpp"
#include "tests/support/refusal.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace simulation;

namespace {

/// Two servers of two NPUs, each with a link of 2 GB/s out of its server.
Settings two_servers() {
  Settings settings =
      cluster_of({dimension(Shape::switched, 2, 100_GBps), dimension(Shape::switched, 2, 2_GBps)});
  settings.grain = Grain::phases;
  settings.cluster.npu.host_bandwidth = 1_GBps;
  return settings;
}

Workload all_copy(const std::vector<CopyPath>& paths) {
  return workload_of(4, {}, [&](ProgramBuilder& rank, Rank) {
    for (const CopyPath path : paths) rank.copy("copy", path, 1000_B);
  });
}

TEST(Copies, CrossEachHostLinkBothWaysAtOnceOnEveryBackend) {
  Settings settings = two_servers();
  settings.transport = std::make_shared<const TransportSettings>();
  for (const auto& [name, backend] : kBackends) {
    settings.backend = backend;
    EXPECT_EQ(time_ns(settings, all_copy({CopyPath::to_host, CopyPath::from_host})), 1000) << name;
    EXPECT_EQ(time_ns(settings, all_copy({CopyPath::to_host, CopyPath::to_host})), 2000) << name;
  }
}

TEST(Copies, ShareStorageDisksAndNics) {
  Settings settings = two_servers();
  const Workload writes = all_copy({CopyPath::to_storage});
  EXPECT_THAT(refusal([&] { return run(settings, writes); }),
              ::testing::HasSubstr("cluster.storage.bandwidth"));
  settings.cluster.storage = {.bandwidth = 4_GBps, .read_bandwidth = 100_GBps};
  EXPECT_EQ(time_ns(settings, writes), 1000);
  EXPECT_EQ(run(settings, writes).simulated_ranks, 1);
  EXPECT_EQ(time_ns(settings, all_copy({CopyPath::from_storage})), 500);
  settings.cluster.storage.server_bandwidth = 1_GBps;
  EXPECT_EQ(time_ns(settings, writes), 2000);
  settings.cluster.storage.disk_bandwidth = 8_GBps;
  EXPECT_EQ(time_ns(settings, all_copy({CopyPath::to_disk})), 250);
}

TEST(Copies, EachServerOfALargeDomainHasItsOwnDisksAndNics) {
  const auto time_of = [](std::uint32_t npus, CopyPath path, std::uint32_t server_npus = 0) {
    Settings settings = cluster_of({dimension(Shape::switched, npus, 100_GBps)});
    settings.cluster.storage = {
        .bandwidth = 1000_GBps, .server_bandwidth = 2_GBps, .disk_bandwidth = 1_GBps};
    settings.cluster.fleet = std::make_shared<const Fleet>(Fleet{.server_npus = server_npus});
    return time_ns(settings, workload_of(npus, {}, [&](ProgramBuilder& rank, Rank) {
                     rank.copy("copy", path, 1000_B);
                   }));
  };
  EXPECT_EQ(time_of(36, CopyPath::to_disk), 4000);  // Trays of four.
  EXPECT_EQ(time_of(36, CopyPath::to_storage), 2000);
  EXPECT_EQ(time_of(16, CopyPath::to_disk), 8000);
  EXPECT_EQ(time_of(12, CopyPath::to_disk), 12'000);
  EXPECT_EQ(time_of(16, CopyPath::to_disk, 2), 2000);
}

TEST(Copies, ToStorageContendWithMessagesOnTheNpusLink) {
  Settings settings = two_servers();
  settings.cluster.storage.bandwidth = 100_GBps;
  const Workload workload = workload_of(4, {}, [](ProgramBuilder& rank, Rank number) {
    rank.copy("checkpoint", CopyPath::to_storage, 1000_B);
    if (number == 0) rank.send("data", {2}, 1000_B);
    if (number == 2) rank.receive("data", {0}, 1000_B);
  });
  EXPECT_EQ(time_ns(settings, workload), 1000);
  settings.cluster.storage.server_bandwidth = 100_GBps;
  EXPECT_EQ(time_ns(settings, workload), 500);
}

}  // namespace
}  // namespace astra::testing
