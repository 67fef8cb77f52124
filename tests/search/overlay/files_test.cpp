#include "search/overlay/files/files.hpp"

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::overlay::testing {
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
  EXPECT_NEAR(read.route(0, 2).km, 222.39 + 40, 0.01);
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
  EXPECT_NEAR(read.route(1, 2).km, 10'007.6, 0.1);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("\"owner\" is not used")));
}

TEST_F(OverlayFiles, RefuseABadNetworkWithTheCauseAndThePlace) {
  const std::string two = "graph [\nnode [ id 0 ]\nnode [ id 1 label \"B\" ]\n";
  const std::string table = "name,latitude,longitude,access_bandwidth\na,0,0\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {two + "]",
       "net:3: the network is not connected: no links lead from silo \"0\" to silo 1 (\"B\")"},
      {two + "edge [ source 0 target 1 ] ]", "net:4: the edge from 0 to 1 has no distance, and"},
      {two + "edge [ source 0\ntarget 8 distance 1 ] ]",
       "net:5: target \"8\" is the id of no node"},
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
      {"network: [{size: 8, latency: 1 us}]", "neither GML nor a table of sites"},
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
      {"name,lat,lon\na,0,0\n", "the row \"name,latitude,longitude\""},
      {"", "neither GML nor a table of sites"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(network_refusal(text), HasSubstr(message));
  std::string deep = "graph [ ";
  for (int depth = 0; depth < 1000; ++depth) deep += "a [ ";
  EXPECT_THAT(network_refusal(deep), HasSubstr("64 blocks deep"));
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
}  // namespace astra::overlay::testing
