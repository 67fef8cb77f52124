#include "astra_core/quantity.hpp"

#include <array>
#include <string>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "astra_core/collective_kind.hpp"
#include "astra_core/names.hpp"
#include "tests/support/refusal.hpp"

namespace astra {
namespace {

using ::testing::HasSubstr;

Field written(std::string_view text) { return {text, "value", {"cluster.yml", 7}}; }

std::string refusal_of(auto parse, std::string_view text) {
  return testing::refusal([&] { return parse(written(text)); });
}

TEST(Quantity, ReadsSizesInDecimalAndBinaryUnits) {
  for (const char* text : {"64MiB", " 64 MiB ", "64miB", "65536KiB", "0.0625GiB", "67108864",
                           "67108864 bytes", "512Mibit", "6.7108864e7B", "+67.108864MB"}) {
    EXPECT_EQ(parse_size(written(text)), 64_MiB) << text;
  }
  EXPECT_EQ(parse_size(written("800bit")), 100_B);
  EXPECT_EQ(parse_size(written("8Gb")), 1000_MB);
}

TEST(Quantity, RoundsAPartOfAByteUp) {
  EXPECT_EQ(parse_size(written("9bit")), 2_B);
  EXPECT_EQ(parse_size(written("1e-200 B")), 1_B);
  EXPECT_EQ(parse_size(written("0e999 B")), 0_B);
}

TEST(Quantity, IsExactWhereADoubleIsNot) {
  EXPECT_EQ(parse_size(written("9007199254740993")), 9007199254740993_B);
  EXPECT_EQ(parse_size(written("9223372036854775807B")), Bytes{INT64_MAX});
  EXPECT_EQ(parse_time(written("25.4ms")), 25400us);
  EXPECT_EQ(parse_time(written("0.000025ms")), 25ns);
  EXPECT_EQ(parse_time(written("8640000.000000000001s")), 2400h + Time{1});
  EXPECT_EQ(parse_time_in(written("14916122658.640"), 1ns), Time{14'916'122'658'640});
  EXPECT_EQ(parse_bandwidth_in(written("12.5"), Bandwidth{1 << 30}), Bandwidth{13'421'772'800});
}

TEST(Quantity, ReadsBackAnyPicosecondCountWrittenInSeconds) {
  EXPECT_TRUE(rc::check([] {
    const auto count = *rc::gen::inRange<std::int64_t>(0, INT64_MAX);
    std::string text = std::string(13, '0') + std::to_string(count);
    text.insert(text.size() - 12, 1, '.');
    RC_ASSERT(parse_time(written(text + "s")).count() == count);
  }));
}

TEST(Quantity, ReadsEveryUnitOfTime) {
  for (const char* text : {"1d", "24 h", "1440min", "86400 S", "864e5ms", "864e8us", "864e8\u00b5s",
                           "864E+11NS", "864e14ps"}) {
    EXPECT_EQ(parse_time(written(text)), 24h) << text;
  }
}

TEST(Quantity, TellsBitsFromBytesInBandwidths) {
  for (const char* text : {"400Gb/s", "400Gbps", "400 gbps", "400 Gbit/s", "50GB/s", "50 GBps",
                           "50 GB/S", "400000000000bit/s", "4e11bps", "0.05TB/s"}) {
    EXPECT_EQ(parse_bandwidth(written(text)), 50_GBps) << text;
  }
}

TEST(Quantity, RefusesAUnitThatCouldBeBitsOrBytes) {
  EXPECT_THAT(refusal_of(parse_bandwidth, "400gb/s"), HasSubstr("bits or bytes"));
  EXPECT_THAT(refusal_of(parse_bandwidth, "400GBPS"), HasSubstr("bits or bytes"));
  EXPECT_THAT(refusal_of(parse_size, "64mb"), HasSubstr("bits or bytes"));
}

TEST(Quantity, RefusesABareRateOrTimeWithThePlaceAndAHint) {
  EXPECT_EQ(refusal_of(parse_bandwidth, "400"),
            "cluster.yml:7: value \"400\" has no unit\n"
            "  hint: write \"400 Gb/s\" for bits or \"400 GB/s\" for bytes");
  EXPECT_THAT(refusal_of(parse_time, "5"), HasSubstr("has no unit"));
  EXPECT_THAT(refusal_of(parse_flop_rate, "989"), HasSubstr("has no unit"));
}

TEST(Quantity, RefusesWhatIsNoUsableAmount) {
  EXPECT_THAT(refusal_of(parse_size, "-1MB"), HasSubstr("is negative"));
  EXPECT_THAT(refusal_of(parse_size, "8EiB"), HasSubstr("limit"));
  EXPECT_THAT(refusal_of(parse_size, "1e300EB"), HasSubstr("limit"));
  EXPECT_THAT(refusal_of(parse_size, "64M"), HasSubstr("unknown unit"));
  EXPECT_THAT(refusal_of(parse_size, "1,5GB"), HasSubstr("comma"));
  EXPECT_THAT(refusal_of(parse_time, "107d"), HasSubstr("106 days"));
  EXPECT_THAT(refusal_of(parse_bandwidth, "0GB/s"), HasSubstr("at least one byte"));
  EXPECT_THAT(refusal_of(parse_bandwidth, "50GB"), HasSubstr("not a rate"));
  EXPECT_THAT(refusal_of(parse_number, "nan"), HasSubstr("not a number"));
  EXPECT_THAT(refusal_of(parse_number, "1e999"), HasSubstr("out of range"));
  EXPECT_THAT(refusal_of(parse_number, " "), HasSubstr("is empty"));
  EXPECT_THAT(refusal_of(parse_number, "1\x1b[0m"), HasSubstr("\"1\\x1b[0m\""));
}

TEST(Quantity, TakesWholeNumbersInAnyNotationWithinTheirRange) {
  const auto count = [](const Field& field) { return parse_integer(field, 1, 1000); };
  for (const char* text : {"1000", " 1000.0", "1e3", "+1000"})
    EXPECT_EQ(count(written(text)), 1000);
  EXPECT_THAT(refusal_of(count, "2.5"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal_of(count, "0x10"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal_of(count, "0"), HasSubstr("from 1 to 1000"));
  EXPECT_THAT(refusal_of(count, "18446744073709551617"), HasSubstr("too large"));
}

TEST(Quantity, ReadsSharesFlagsAndFlopRates) {
  EXPECT_EQ(parse_share(written("5 %")), 0.05);
  EXPECT_EQ(parse_share(written("0.05")), 0.05);
  EXPECT_TRUE(parse_flag(written("Yes")));
  EXPECT_FALSE(parse_flag(written("OFF")));
  EXPECT_THAT(refusal_of(parse_flag, "-1"), HasSubstr("true or false"));
  EXPECT_EQ(parse_flop_rate(written("989 TFLOP/s")), 989e12);
  EXPECT_EQ(parse_flop_rate(written("2.25pflops")), 2.25e15);
}

TEST(Quantity, IsShownWithFourDigitsInAUnitThatSuitsIt) {
  EXPECT_EQ(format_time(25'481'234ns), "25.48 ms");
  EXPECT_EQ(format_time(999'990ns), "1 ms");
  EXPECT_EQ(format_time(90s), "90 s");
  EXPECT_EQ(format_time(36h), "36 h");
  EXPECT_EQ(format_size(64_MiB), "64 MiB");
  EXPECT_EQ(format_size(1023_B), "1023 B");
  EXPECT_EQ(format_bandwidth(Bandwidth{50LL << 30}), "53.69 GB/s");
  EXPECT_EQ(format_count(131'072), "131,072");
  EXPECT_EQ(format_count(-100'000'000), "-100,000,000");
  EXPECT_EQ(format_dollars(2'432'000.4), "$2,432,000");
  EXPECT_EQ(format_dollars(7.5), "$7.5");
}

TEST(Names, IgnoreCaseAndJoiners) {
  EXPECT_TRUE(same_name("FullyConnected", " fully-connected"));
  EXPECT_FALSE(same_name("ring", "rings"));
  EXPECT_EQ(parse_choice(written("ALL_REDUCE"), kCollectiveKinds), CollectiveKind::all_reduce);
}

TEST(Names, SuggestTheNearestOrListThemAll) {
  constexpr std::array<std::string_view, 4> kKnown{"ring", "switch", "tp", "hypercube"};
  EXPECT_EQ(near_miss("Rnig", kKnown), "ring");
  EXPECT_EQ(near_miss("hipercub", kKnown), "hypercube");
  EXPECT_EQ(near_miss("dp", kKnown), "");
  const auto choose = [&](const Field& field) { return choose_name(field, kKnown); };
  EXPECT_THAT(refusal_of(choose, "swich"), HasSubstr("did you mean \"switch\""));
  EXPECT_THAT(refusal_of(choose, "star"), HasSubstr("ring, switch, tp, hypercube"));
}

}  // namespace
}  // namespace astra
