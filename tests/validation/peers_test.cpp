// The suite that sets astra beside other simulators. The manual's test runs it on the recorded
// figures; these run it on small tables whose times are worked out on paper.

#include "validation/peers/peers.hpp"

#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "validation/peers/cells.hpp"

namespace astra::validation {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PeerTables : public ::testing::Test {
 protected:
  /// Two leaves of two NPUs, under two spines. Every link carries 1 byte a nanosecond, at once.
  PeerTables() {
    scratch_.write("flow-networks.csv",
                   "network,lower,upper,up_GBps,down_GBps,latency_ns\n"
                   "small,0..1,leaf0,1,1,0\nsmall,2..3,leaf1,1,1,0\n"
                   "small,leaf0..1,spine0..1,1,1,0\n");
  }

  std::vector<Agreement> agreements() {
    SuiteRun run{.measurements = Measurements{scratch_.folder()}};
    return peers_suite().agree(run);
  }
  std::string error() {
    return testing::refusal([&] { return agreements(); });
  }

  /// Each rank of a ring of four computes for 1 ms, and then joins an all-reduce of 4 GiB.
  void write_ring(const std::string& recorded, const std::string& after = "1") {
    scratch_.write("astra-sim-programs.csv",
                   "program,step,op,time_us,size,after\nsum,1,compute,1000,,\n"
                   "sum,2,all-reduce,,4GiB," +
                       after + "\n");
    scratch_.write("astra-sim-cases.csv",
                   "case,congestion,program,topology,npus_count,bandwidth,latency,algorithm,system,"
                   "sound,finish_ns,exposed_ns\n"
                   "ring,unaware,sum,Ring,4,1000,0,ring,endpoint-delay=0 local-mem-bw=1000000000," +
                       recorded + "\n");
  }

  /// Two flows of 100 kB leave one leaf under RoCE, through these spines.
  void write_packets(const std::string& recorded_and_spines) {
    scratch_.write("packet-flows.csv",
                   "traffic,src,dst,bytes,start_ns\npair,0,2,100000,0\npair,1,3,100000,0\n");
    scratch_.write("packet-cases.csv",
                   "case,simulator,network,traffic,set,last_finish_tolerance,mean_flow_tolerance\n"
                   "two,ns-3,small,pair,transport.name=roce transport.has_win=0,4%,9%\n");
    scratch_.write("packet-runs.csv",
                   "case,seed,last_finish_ns,mean_flow_ns,data_spines\n" + recorded_and_spines);
  }

  testing::Scratch scratch_;
};

TEST(PeerCells, ListNumbersInTheOrderWritten) {
  EXPECT_THAT(numbers_in({.text = "6..7 0..5:2 1"}, 8), ElementsAre(6, 7, 0, 2, 4, 1));
  for (const char* text : {"", "3..1", "0..8", "0..4:0", "1 0..2", "0.."}) {
    EXPECT_THROW(static_cast<void>(numbers_in({.text = text}, 8)), InputError) << text;
  }
}

// Six steps each send 1 GiB at 1,000 GiB/s, which is 6 ms.
TEST_F(PeerTables, AstraSimsFinishAndExposedTimeMustEachBeWithinOnePerCent) {
  write_ring("1,7069000,5950000");
  Agreement sound = agreements().at(0);
  ASSERT_EQ(sound.figures.size(), 2);
  EXPECT_NEAR(to_nanoseconds(sound.figures[0].simulated), 7e6, 20);
  EXPECT_NEAR(to_nanoseconds(sound.figures[1].simulated), 6e6, 20);
  EXPECT_TRUE(sound.holds());

  for (const char* recorded : {"1,7072000,6000000", "1,7000000,5930000"}) {
    write_ring(recorded);
    EXPECT_FALSE(agreements().at(0).holds()) << recorded;
  }
}

TEST_F(PeerTables, AKnownErrorOfAstraSimIsShownWithoutALimit) {
  write_ring("0,1,1");
  const Agreement known = agreements().at(0);
  EXPECT_EQ(known.key, "astra_sim_errors");
  EXPECT_FALSE(known.has_limits());
  EXPECT_NEAR(to_nanoseconds(known.figures.at(0).simulated), 7e6, 20);
}

// Three flows share NPU 0's link until the two short ones end at 3 us. The third then runs alone.
TEST_F(PeerTables, OneLateFlowBreaksTheAgreementWithSimGrid) {
  const auto with_last_finish = [&](const std::string& finish) {
    scratch_.write("simgrid-flows.csv",
                   "case,src,dst,bytes,start_ns,finish_ns\nsmall,0..2,0,1000,0,3000\n"
                   "small,3,0,2000,0," +
                       finish + "\n");
    return agreements().at(0);
  };
  EXPECT_TRUE(with_last_finish("4000.09").holds());
  const Agreement late = with_last_finish("4000.2");
  EXPECT_FALSE(late.holds());
  EXPECT_NEAR(to_nanoseconds(late.figures.at(0).simulated), 4000, 0.01);
  EXPECT_EQ(late.figures.at(0).figure, "worst of 3 flows");
}

// With its headers, a flow is 100 packets of 1,036 ns, and three more cross the later links.
TEST_F(PeerTables, PacketFlowsTakeThePeersPathsAndAreAveragedOverItsSeeds) {
  write_packets("two,1,100000,100000,01\ntwo,2,110000,110000,10\n");
  const PeerFigure apart = agreements().at(0).figures.at(0);
  EXPECT_EQ(apart.recorded, 105us);
  EXPECT_EQ(apart.limit, Time{5250ns});
  EXPECT_NEAR(to_nanoseconds(apart.simulated), 103 * 1036, 100);
  EXPECT_EQ(apart.fluid, Time{100us});
  EXPECT_TRUE(apart.holds());

  write_packets("two,1,105000,105000,11\n");
  const PeerFigure together = agreements().at(0).figures.at(0);
  EXPECT_EQ(together.fluid, Time{200us});
  EXPECT_FALSE(together.holds());
}

TEST_F(PeerTables, AMistakeInAProgramIsRefusedWithItsRow) {
  write_ring("1,7000000,6000000", "3");
  EXPECT_THAT(error(), AllOf(HasSubstr("astra-sim-programs.csv:3"), HasSubstr("no earlier step")));
  write_ring("1,0,6000000");
  EXPECT_THAT(error(), AllOf(HasSubstr("astra-sim-cases.csv:2"), HasSubstr("is zero")));
  std::filesystem::remove(scratch_.path("astra-sim-programs.csv"));
  EXPECT_THAT(error(), HasSubstr("astra-sim-programs.csv"));
}

TEST_F(PeerTables, AMistakeInAPathIsRefusedWithItsRow) {
  for (const char* spines : {"0", "07"}) {
    write_packets(std::string{"two,1,1,1,"} + spines + "\n");
    EXPECT_THAT(error(), HasSubstr("packet-runs.csv:2")) << spines;
  }
  write_packets("other,1,1,1,01\n");
  EXPECT_THAT(error(), AllOf(HasSubstr("packet-cases.csv:2"), HasSubstr("described nowhere")));
}

// These two are quick enough for the sanitizers, under which the manual's commands do not run.
TEST(RecordedPeers, AstraSimAndSimGridAgree) {
  SuiteRun run;
  const Agreement astra_sim = agree_with_astra_sim(run).at(0);
  const Agreement simgrid = agree_with_simgrid(run).at(0);
  EXPECT_EQ(astra_sim.cases, 66);
  EXPECT_EQ(simgrid.cases, 6);
  for (const Agreement& agreement : {astra_sim, simgrid}) {
    for (const PeerFigure& figure : agreement.figures) EXPECT_TRUE(figure.holds()) << figure.name;
  }
}

}  // namespace
}  // namespace astra::validation
