#include "search/overlay/files/files.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "search/overlay/files/readers.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::search::overlay::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class OverlayFiles : public ::testing::Test {
 protected:
  SiloNetwork network(std::string_view text) {
    return read_silo_network(scratch_.write("net", text), warnings_);
  }
  Overlay arcs(std::string_view text) {
    const SiloNetwork three = network(R"(graph [ node [ id 7 label "Oslo" ] node [ id 3 label "x" ]
        node [ id 5 label "x" ] edge [ source 7 target 3 distance 1 ]
        edge [ source 3 target 5 distance 1 ] ])");
    return read_overlay(scratch_.write("arcs", text), three, warnings_);
  }
  std::string network_refusal(std::string_view text) {
    return astra::testing::refusal([&] { return network(text); });
  }
  std::string arcs_refusal(std::string_view text) {
    return astra::testing::refusal([&] { return arcs(text); });
  }

  astra::testing::Scratch scratch_;
  Warnings warnings_;
};

TEST_F(OverlayFiles, ReadGmlAsTheTopologyZooWritesIt) {
  const SiloNetwork read = network(R"(Creator "a [tool]" # and a comment
    graph
    [ multigraph 1 label "Test net"
      edge [ source 4 target 9 id "e0" LinkLabel "< 10 Gb/s" ]
      node [ id 4 label "São Tomé" Longitude -1.0 Latitude 0 graphics [ x 1 y 2 ] ]
      node [ id 9 Latitude 0.0 Longitude 1e0 access_bandwidth "8 Gb/s" compute_time "2 s" ]
      node[id 2 label "Z&#252;rich &amp; A&T <1>"]edge[source 2 target 9 distance 50]edge[source 9 target 2 distance 40]
      edge [ source 2 target 2 distance 0 ] ])");
  ASSERT_EQ(read.size(), 3);
  EXPECT_EQ(read.sites()[0].name, "São Tomé");
  EXPECT_EQ(read.sites()[2].name, "Zürich & A&T <1>");
  EXPECT_EQ(read.sites()[1].access_bandwidth, 1_GBps);
  EXPECT_EQ(read.sites()[1].compute_time, 2s);
  EXPECT_NEAR(read.route(0, 2).length, 222.39 + 40, 0.01);
  EXPECT_THAT(read.linked_pairs(), ElementsAre(Arc{0, 1}, Arc{1, 2}));
  EXPECT_THAT(warnings_.list(), ElementsAre());
}

TEST_F(OverlayFiles, ReadAnUntidyTableOfSitesThatAreAllLinked) {
  const SiloNetwork read = network(
      "\xef\xbb\xbfOur sites\r\nLongitude;Name;Latitude;Access Bandwidth;owner\r\n"
      "0;a;0;;x\r\n\r\n-90;b;0;16 Gb/s\r\n0; c ;-90\r\n");
  EXPECT_EQ(read.linked_pairs().size(), 3);
  EXPECT_EQ(read.sites()[2].id, "c");
  EXPECT_FALSE(read.sites()[0].access_bandwidth);
  EXPECT_EQ(read.sites()[1].access_bandwidth, 2_GBps);
  EXPECT_NEAR(read.route(1, 2).length, 10'007.6, 0.1);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("\"owner\" is not used")));
}

TEST_F(OverlayFiles, RefuseABadNetworkWithTheCauseAndThePlace) {
  const std::string two = "graph [\nnode [ id 0 ]\nnode [ id 1 label \"B\" ]\n";
  const std::string table = "name,latitude,longitude,access_bandwidth\na,0,0\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {two + "]", "the network is not connected: no links lead from any silo to another"},
      {two + "edge [ source 0 target 1 ] ]",
       "net:2: the edge from 0 to 1 has no distance, and no silo"},
      {two + "edge [ source 0\ntarget 8 distance 1 ] ]",
       "net:5: target \"8\" is the id of no vertex"},
      {two + "edge [ source 0 distance 1 ] ]", "net:4: the edge has no target"},
      {two + "edge [ source 0 target 1 distance -1 ] ]", "net:4: distance \"-1\" is negative"},
      {two + "edge [ source 0 target 1 distance NAN ] ]",
       "net:4: distance \"NAN\" is not a number"},
      {two + "edge [ source 0 target 1 distanse 1 ] ]", "did you mean \"distance\""},
      {two + "edge [ source 0 target 1 distance 1\ndistance 2 ] ]",
       "net:5: distance \"2\" is the edge's second"},
      {two + "node [ id 2 compute_tiem \"1 s\" ] ]", "net:4: key \"compute_tiem\" is not known"},
      {"name,latitude,longitude,access_bandwith\na,0,0\nb,0,0",
       "did you mean \"access_bandwidth\""},
      {"network: [{size: 8, latency: 1 us}]", "is not GML, GraphML, or a table"},
      {two + "node [ id 1 ] ]", "net:4: silo \"1\" is already on line 3"},
      {two + "node [ id 2 Latitude 3 ] ]", "net:4: silo \"2\" has no longitude"},
      {two + "node [ id 2 label \"C ] ]", "net:4: a quote is never closed"},
      {two + "node [ id ] ]", "net:4: the key \"id\" has no value"},
      {two + "] ]", "net:4: \"]\" stands where a key should"},
      {two + "] graph [ ]", "net:4: the file has 2 graphs"},
      {two, "net:1: the block \"graph\" is never closed"},
      {"graph [ node [ id 0 ] ]", "only one silo"},
      {table + "b,,", "net:3: silo \"b\" has no coordinates"},
      {table + "b,-91,0", "net:3: latitude \"-91\" is not on the globe"},
      {table + "b,45.5°N,0", "is not in decimal degrees"},
      {table + "b,1,1,10", "net:3: access_bandwidth \"10\" has no unit"},
      {table + "a,1,1", "net:3: silo \"a\" is already on line 2"},
      {"name,lat,lon\na,0,0\n", "\"name,latitude,longitude\""},
      {"", "is not GML, GraphML, or a table"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(network_refusal(text), HasSubstr(message));
  std::string deep = "graph [ ";
  for (int depth = 0; depth < 1000; ++depth) deep += "a [ ";
  EXPECT_THAT(network_refusal(deep), HasSubstr("64 blocks deep"));
}

TEST_F(OverlayFiles, PlaceAChainOfRoutersEvenlyEvenAcrossTheDateLine) {
  const SiloNetwork read = network(R"(graph [ node [ id 0 Latitude 0 Longitude 178.5 ] node [ id 1 ]
      node [ id 2 ] node [ id 3 Latitude 0 Longitude -178.5 ] node [ id 4 ]
      edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ]
      edge [ source 3 target 4 ] ])");
  // A degree of the equator is 111.195 km.
  EXPECT_NEAR(read.route(0, 1).length, 111.195, 0.05);
  EXPECT_NEAR(read.route(0, 4).length, 3 * 111.195, 0.01);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("3 of the 5 silos have no coordinates")));
}

TEST_F(OverlayFiles, KeepTheLargestPartAndSaySo) {
  const SiloNetwork read = network(R"(graph [ node [ id 0 label "Far" ] node [ id 1 ] node [ id 2 ]
      node [ id 3 ] node [ id 4 ] edge [ source 0 target 2 ] edge [ source 1 target 3 distance 5 ]
      edge [ source 4 target 3 distance 7 ] ])");
  ASSERT_EQ(read.size(), 3);
  EXPECT_EQ(read.sites()[2].id, "4");
  EXPECT_EQ(read.route(0, 2).length, 12);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("3 of the 5 silos; this omits silo 0")));
}

TEST_F(OverlayFiles, GiveLinksTheirOwnSpeedsAndTheMedianToTheRest) {
  const SiloNetwork read =
      network(R"(graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] node [ id 3 ]
      node [ id 4 ] edge [ source 0 target 1 distance 1 LinkSpeedRaw 8000000000.0 LinkLabel "1 Mb/s" ]
      edge [ source 1 target 0 distance 1 LinkSpeed "8" LinkSpeedUnits "G" ]
      edge [ source 1 target 2 distance 1 LinkLabel "4x8Gbps" ] edge [ source 2 target 3 distance 1 ]
      edge [ source 3 target 4 distance 1 LinkLabel "8 Gb/s" ] ])");
  EXPECT_EQ(read.speed_of({1, 0}), 2_GBps);
  EXPECT_EQ(read.speed_of({2, 3}), 2_GBps);
  EXPECT_EQ(read.assumed_speeds(), 1);
  EXPECT_DOUBLE_EQ(read.route(0, 4).seconds_per_byte, (0.5 + 0.25 + 0.5 + 1) * 1e-9);
}

TEST(OverlayLinkLabels, GiveTheSpeedsThatMapsWrite) {
  const std::vector<std::pair<std::string, double>> megabits{
      {"45 Mbps DS-3", 45}, {"< 2.5 Gbps", 2500},   {"1-20Gbps", 20'000}, {"OC192/STM64", 9953.28},
      {"STM-4x2", 1244.16}, {"10GEx4", 40'000},     {"ANS T1", 1.544},    {"Green Link", 0},
      {"TAT-14", 0},        {"Completion 2007", 0}, {"2 GEANT links", 0}, {"Ocean 3", 0}};
  for (const auto& [label, speed] : megabits) {
    EXPECT_EQ(speed_in_label(label).value_or(Bandwidth{}).bytes_per_second,
              std::llround(speed * 1e6 / 8))
        << label;
  }
}

TEST_F(OverlayFiles, ReadGraphmlWithItsDefaultsAndRefuseItCutAnywhere) {
  const std::string text = R"(<?xml version="1.0"?><graphml>
      <key id="a" for="node" attr.name="label" attr.type="string"/>
      <key id="b" for="node" attr.name="id" attr.type="integer"/>
      <key id="c" for="edge" attr.name="distance" attr.type="double"><default>9</default></key>
      <graph edgedefault="undirected">
        <edge source="n7" target="oslo"><data key="c">30</data></edge>
        <node id="oslo"><data key="a">A &amp;amp; B</data><data key="b">5</data></node>
        <node id="n7"/><node id="n8"/><edge source="n7" target="n8"/></graph></graphml>)";
  const SiloNetwork read = network(text);
  EXPECT_EQ(read.sites()[0].id, "oslo");
  EXPECT_EQ(read.sites()[0].name, "A &amp; B");
  EXPECT_EQ(read.route(0, 2).length, 39);
  for (std::size_t size = 1; size < text.size(); size += 7) {
    EXPECT_NE(network_refusal(text.substr(0, size)), "accepted") << size;
  }
  const std::string open =
      "<graphml><graph edgedefault='undirected'>\n<node id='a'/><node id='b'/>\n";
  EXPECT_THAT(network_refusal(open + "<edge source='a' target='c'/></graph></graphml>"),
              HasSubstr("net:3: target \"c\" is the id of no vertex"));
  EXPECT_THAT(network_refusal(
                  open + "<node id='c'><graph edgedefault='directed'/></node></graph></graphml>"),
              HasSubstr("2 graphs"));
  std::string deep = "<graphml>";
  for (const char* tag : {"<a>", "</a>"}) {
    for (int depth = 0; depth < 10'000; ++depth) deep += tag;
  }
  EXPECT_THAT(network_refusal(deep + "</graphml>"), HasSubstr("64 levels"));
}

TEST_F(OverlayFiles, ReadMeasuredLinksAndKeepEachPairOnItsOwn) {
  const SiloNetwork read = network(
      "src,dst,RTT (ms),bandwidth_Gbps\nOslo,Rome,20,8\nrome,Oslo,22,7.2\nRome,Lima,100,16\n"
      "Oslo,Lima,200,8\nLima,Lima,0,\n");
  ASSERT_EQ(read.size(), 3);
  EXPECT_DOUBLE_EQ(read.route(0, 1).length, 0.0105);
  EXPECT_EQ(read.speed_of({0, 1}), Bandwidth{900'000'000});
  EXPECT_DOUBLE_EQ(read.route(0, 2).length, 0.1);
  EXPECT_THAT(read.path(0, 2), ElementsAre(0, 2));
  EXPECT_THAT(warnings_.list(), ElementsAre());
}

TEST_F(OverlayFiles, TakeTheNamesInAClustersLinkTableForSwitches) {
  const SiloNetwork read =
      network("src,dst,bandwidth_GBps,latency_ns\nhub,0,1,1000\nhub,1,1,2000\nhub,2,1,4000\n");
  ASSERT_EQ(read.size(), 3);
  EXPECT_DOUBLE_EQ(read.route(1, 2).length, 6e-6);
  EXPECT_EQ(read.linked_pairs().size(), 3);
}

TEST_F(OverlayFiles, RefuseABadLinkTableWithTheCause) {
  EXPECT_THAT(network_refusal("src,dst\na,b"), HasSubstr("one column of latencies"));
  EXPECT_THAT(network_refusal("src,dst,latency\na,b,5"), HasSubstr("net:2: latency \"5\" has no"));
  EXPECT_THAT(network_refusal("src,dst,latency_ms\na,b"), HasSubstr("net:2: latency_ms"));
  EXPECT_THAT(network_refusal("src;dst;latency_ns\na;b;1.000"), HasSubstr("thousands separator"));
  EXPECT_EQ(network("src,dst,rtt_ms\nOslo,Rome,1\nOslo,Lima,1\nOlso,Rome,1").size(), 4);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("\"olso\" is in one row only")));
  EXPECT_THAT(network_refusal("src,dst,latency_ms\na,#N/A,1"), HasSubstr("#N/A"));
  EXPECT_THAT(network_refusal("src,dst,latency_ms,bandwidth_gbps\na,b,1,1"),
              HasSubstr("bits or bytes"));
}

TEST_F(OverlayFiles, ReadArcsByIdOrLabelWithoutLoopsAndRepeats) {
  EXPECT_THAT(arcs("src,dst\n5,Oslo\n7,3\n3,5\n3,3\n7,3\n"),
              ElementsAre(Arc{0, 1}, Arc{1, 2}, Arc{2, 0}));
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("counts once")));
}

TEST_F(OverlayFiles, RefuseABadOverlayWithTheCauseAndThePlace) {
  EXPECT_THAT(arcs_refusal("src,dst\n7,3\n3,0\n"), HasSubstr("arcs:3: dst \"0\" is no silo"));
  EXPECT_THAT(arcs_refusal("src,dst\nOlso,3\n"), HasSubstr("did you mean \"Oslo\"?"));
  EXPECT_THAT(arcs_refusal("src,dst\n7,x\n"),
              HasSubstr("arcs:2: dst \"x\" is the label of several"));
  EXPECT_THAT(arcs_refusal("src,dst\n7,3\n3,7\n3,5\n"),
              HasSubstr("no arcs lead from silo 5 (\"x\") to silo 7 (\"Oslo\")"));
  EXPECT_THAT(arcs_refusal("src,dst\n"), HasSubstr("not strongly connected"));
}

TEST_F(OverlayFiles, ReadBackTheArcsThatTheyWriteWhateverTheNames) {
  const SiloNetwork sites = network("name,latitude,longitude\n\"a, \"\"b\"\"\",0,0\n=c(),1,1\n");
  const Overlay ring{{0, 1}, {1, 0}};
  const std::string text = overlay_csv(ring, sites);
  EXPECT_THAT(text, HasSubstr("\n'=c(),"));
  EXPECT_EQ(read_overlay(scratch_.write("arcs", text), sites, warnings_), ring);
}

}  // namespace
}  // namespace astra::search::overlay::testing
