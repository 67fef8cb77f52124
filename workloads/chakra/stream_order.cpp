#include "workloads/chakra/stream_order.hpp"

#include <algorithm>
#include <map>

namespace astra::workloads {
namespace {

/// Times are whole microseconds, and a kernel may start while the one before it drains.
constexpr std::uint64_t kOverlapMicros = 5;
/// A kernel that waited for another stream starts within this of what it waited for.
constexpr std::uint64_t kReactionMicros = 30;

}  // namespace

std::vector<Dependencies::Edge> order_streams(std::vector<StreamOp> on_streams,
                                              std::span<const Operation> ops) {
  // A time of 0 is not written, so only one operation of a trace with times can lack one.
  const bool has_times =
      on_streams.size() > 1 && std::ranges::count(on_streams, 0U, &StreamOp::start_micros) <= 1;
  std::ranges::sort(on_streams, {}, [&](const StreamOp& each) {
    return std::pair{has_times ? each.start_micros : 0, each.op};
  });
  const auto end_of = [&](const StreamOp& each) {
    return each.start_micros + static_cast<std::uint64_t>(ops[each.op].duration / 1us);
  };
  const auto computes = [&](const StreamOp& each) { return ops[each.op].kind == OpKind::compute; };

  std::vector<Dependencies::Edge> edges;
  std::map<std::int64_t, const StreamOp*> last_on_stream;
  std::map<std::uint64_t, const StreamOp*> kernels_by_end;
  std::map<std::uint64_t, const StreamOp*> transfers_by_end;
  const StreamOp* last_kernel = nullptr;
  for (const StreamOp& each : on_streams) {
    const StreamOp*& previous = last_on_stream[each.stream];
    if (previous != nullptr) edges.push_back({previous->op, each.op});
    const StreamOp* awaited = computes(each) ? nullptr : last_kernel;
    if (has_times) {
      const auto& others = computes(each) ? transfers_by_end : kernels_by_end;
      const auto next = others.upper_bound(each.start_micros + kOverlapMicros);
      awaited = next == others.begin() ? nullptr : std::prev(next)->second;
      const bool was_held_up =
          awaited != nullptr && end_of(*awaited) + kReactionMicros >= each.start_micros &&
          (previous == nullptr || end_of(*previous) + kOverlapMicros < end_of(*awaited));
      if (computes(each) && !was_held_up) awaited = nullptr;
      (computes(each) ? kernels_by_end : transfers_by_end)[end_of(each)] = &each;
    }
    if (awaited != nullptr && awaited->stream != each.stream) {
      edges.push_back({awaited->op, each.op});
    }
    if (computes(each)) last_kernel = &each;
    previous = &each;
  }
  return edges;
}

}  // namespace astra::workloads
