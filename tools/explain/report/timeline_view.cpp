#include "tools/explain/report/timeline_view.hpp"

#include <map>

#include "tools/explain/parts.hpp"
#include "tools/report/writers.hpp"
#include "workloads/census.hpp"

namespace astra::tools {

using simulation::RankTimeline;
using simulation::Span;
using simulation::Timeline;

namespace {

/// About as many spans as a page holds. Beyond that, neighbouring short ones are drawn as one.
constexpr std::size_t kPageSpans = 80'000;
constexpr std::size_t kPageRanks = 64;
constexpr std::size_t kPageTracks = 4'000;
constexpr std::size_t kPageArrows = 10'000;
constexpr std::size_t kPageNameBytes = 1'000'000;
constexpr std::size_t kLongestName = 120;

/// By OpKind.
constexpr auto kKindColours = std::to_array<std::string_view>(
    {"blue", "purple", "orange", "green", "grey", "purple", "purple", "grey", "orange", "green"});
static_assert(kKindColours.size() == workloads::kOpKinds.size());

/// The items of a JSON list.
struct JsonItems {
  std::string text;

  void add(std::string_view item) { text.append(text.empty() ? "" : ",").append(item); }
};

/// The names that the page uses. A trace may have a long one of its own for every operation, so
/// once they fill their room, a span with a new name goes by its kind.
class PageNames {
 public:
  std::size_t number_of(std::string_view whole, workloads::OpKind kind) {
    std::string name{whole.substr(0, kLongestName)};
    if (whole.size() > kLongestName) name += "…";
    if (bytes_ > kPageNameBytes && !numbers_.contains(name))
      name = name_of(kind, workloads::kOpKinds);
    const auto [entry, is_new] = numbers_.try_emplace(name, numbers_.size());
    if (is_new) {
      const std::string item = json_string(name);
      bytes_ += as_markup(item).size();
      items_.add(item);
    }
    return entry->second;
  }
  [[nodiscard]] const std::string& items() const { return items_.text; }

 private:
  std::map<std::string, std::size_t> numbers_;
  JsonItems items_;
  std::size_t bytes_ = 0;
};

/// The ranks that the page shows, by their positions in the timeline: evenly spaced ones, and the
/// last to finish.
std::vector<std::uint32_t> ranks_on_page(const Timeline& timeline, Rank last) {
  std::size_t tracks = 0;
  for (const RankTimeline& rank : timeline.ranks) tracks += rank.tracks.size();
  const std::size_t stride =
      std::max((timeline.ranks.size() + kPageRanks - 1) / kPageRanks, 1 + (tracks / kPageTracks));
  std::vector<std::uint32_t> chosen;
  for (std::uint32_t at = 0; at < timeline.ranks.size(); ++at) {
    if (at % stride == 0 || timeline.ranks[at].rank == last) chosen.push_back(at);
  }
  return chosen;
}

/// The time within which neighbouring spans are drawn as one. A track then has at most two spans in
/// each such time, and the page `kPageSpans` or fewer.
Time merging_time(const Timeline& timeline, std::span<const std::uint32_t> ranks, Time step) {
  std::vector<std::size_t> counts;
  for (const std::uint32_t rank : ranks) {
    const std::size_t first = counts.size();
    counts.resize(first + timeline.ranks[rank].tracks.size());
    for (const Span& span : timeline.ranks[rank].spans) ++counts[first + span.track];
  }
  // Sparse tracks stay whole, and the others share what room is left.
  std::ranges::sort(counts);
  std::size_t room = kPageSpans;
  for (std::size_t at = 0; at < counts.size(); ++at) {
    const std::size_t each = room / (counts.size() - at);
    if (counts[at] > each)
      return (step / std::max<Time::rep>(1, static_cast<Time::rep>(each / 2))) + Time{1};
    room -= counts[at];
  }
  return {};
}

/// A track's spans, each as [gap before it, length, name, kind, whether critical].
std::string packed_track(const Timeline& timeline, std::span<const Span> spans, Time merging,
                         PageNames& names) {
  JsonItems items;
  std::int64_t before = 0;
  for (std::size_t first = 0, next = 0; first < spans.size(); first = next) {
    const Span* longest = &spans[first];
    for (++next; next < spans.size() && spans[next].end - spans[first].start < merging; ++next) {
      if (spans[next].end - spans[next].start > longest->end - longest->start)
        longest = &spans[next];
    }
    const std::size_t name =
        names.number_of(next - first == 1 ? timeline.names[longest->name]
                                          : fmt::format("{} operations", next - first),
                        longest->kind);
    const std::int64_t start = whole_nanoseconds(spans[first].start);
    const std::int64_t end = whole_nanoseconds(spans[next - 1].end);
    items.add(fmt::format("[{},{},{},{},{:d}]", start - before, end - start, name,
                          index_of(longest->kind), longest->critical));
    before = end;
  }
  return items.text;
}

std::string packed_rank(const Timeline& timeline, const RankTimeline& rank, Time merging,
                        PageNames& names) {
  std::vector<std::vector<Span>> by_track(rank.tracks.size());
  for (const Span& span : rank.spans) by_track[span.track].push_back(span);
  JsonItems tracks;
  for (std::size_t track = 0; track < by_track.size(); ++track) {
    tracks.add(fmt::format("[{},[{}]]", json_string(rank.tracks[track]),
                           packed_track(timeline, by_track[track], merging, names)));
  }
  return fmt::format(R"({{"heading":{},"tracks":[{}]}})", json_string(rank_heading(rank)),
                     tracks.text);
}

/// The messages, with each end as [rank on the page, track, time]; none at all if they are too
/// many.
std::string packed_arrows(const Timeline& timeline, std::span<const std::uint32_t> ranks) {
  JsonItems arrows;
  std::size_t count = 0;
  for (const simulation::Arrow& arrow : timeline.arrows) {
    const auto from = std::ranges::find(ranks, arrow.from_rank);
    const auto to = std::ranges::find(ranks, arrow.to_rank);
    if (from == ranks.end() || to == ranks.end()) continue;
    if (++count > kPageArrows) return "";
    const Span& send = timeline.ranks[*from].spans[arrow.from_span];
    const Span& receive = timeline.ranks[*to].spans[arrow.to_span];
    arrows.add(fmt::format("[[{},{},{}],[{},{},{}]]", from - ranks.begin(), send.track,
                           whole_nanoseconds(send.start), to - ranks.begin(), receive.track,
                           whole_nanoseconds(receive.end)));
  }
  return arrows.text;
}

std::string packed_loads(const Timeline& timeline, std::span<const topologies::Axis> axes) {
  JsonItems loads;
  for (std::size_t axis = 0; axis < timeline.load.size(); ++axis) {
    const std::vector<double>& load = timeline.load[axis];
    if (std::ranges::none_of(load, [](double share) { return share > 0; })) continue;
    JsonItems percents;
    for (const double share : load) percents.add(fmt::format("{:.1f}", 100 * share));
    loads.add(fmt::format("[{},[{}]]", json_string(axes[axis].name), percents.text));
  }
  return loads.text;
}

Html timeline_key(const Timeline& timeline) {
  std::array<bool, workloads::kOpKinds.size()> used{};
  for (const RankTimeline& rank : timeline.ranks) {
    for (const Span& span : rank.spans) used[index_of(span.kind)] = true;
  }
  Html key;
  for (const auto& [name, kind] : workloads::kOpKinds) {
    if (!used[index_of(kind)]) continue;
    key += html(R"(<span><i class="{}"></i>{}</span>)", kKindColours[index_of(kind)], name);
  }
  return html(R"(<div class="key">{}<span><i class="critical"></i>critical path</span></div>)",
              key);
}

}  // namespace

Html timeline_view(const simulation::Result& result) {
  const Timeline& timeline = result.explanation.timeline.value();
  const simulation::JobResult& job = result.jobs.front();
  const std::vector<std::uint32_t> shown = ranks_on_page(timeline, job.last_rank);
  const Time merging = merging_time(timeline, shown, job.time());

  PageNames names;
  JsonItems ranks;
  for (const std::uint32_t at : shown)
    ranks.add(packed_rank(timeline, timeline.ranks[at], merging, names));
  JsonItems kinds;
  for (std::size_t kind = 0; kind < kKindColours.size(); ++kind) {
    kinds.add(fmt::format(R"(["{}","{}"])",
                          name_of(static_cast<workloads::OpKind>(kind), workloads::kOpKinds),
                          kKindColours[kind]));
  }
  const std::string data = fmt::format(
      R"({{"end":{},"kinds":[{}],"names":[{}],"loads":[{}],"ranks":[{}],"arrows":[{}]}})",
      whole_nanoseconds(job.time()), kinds.text, names.items(),
      packed_loads(timeline, result.explanation.axes), ranks.text, packed_arrows(timeline, shown));

  std::string remarks =
      "Drag to move. Double-click, pinch, or hold Ctrl and turn the wheel to zoom.";
  if (!timeline.complete || shown.size() < timeline.ranks.size()) {
    remarks += fmt::format(" This shows {} of {}; --timeline-ranks names others.", shown.size(),
                           counted(std::ssize(job.ranks), "rank"));
  }
  if (merging > Time{}) {
    remarks += fmt::format(" Operations within {} are drawn as one; --timeline keeps each.",
                           format_time(merging));
  }
  return html(R"(<div class="timeline" data-timeline="{}">
<div class="controls"><button value="+">Zoom in</button><button value="-">Zoom out</button>
<button value="0">Whole step</button><label><input type="checkbox"> Critical path only</label>
<output></output></div>
<div class="rows"><div><canvas tabindex="0" aria-label="What each rank does, over time"></canvas></div></div>
<div class="tip" hidden></div>
{}</div>
{})",
              data, timeline_key(timeline), note(remarks));
}

}  // namespace astra::tools
