#include "collectives/msccl/export.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <stdexcept>
#include <tuple>

#include <fmt/core.h>

#include "collectives/msccl/algo.hpp"

namespace astra::collectives::msccl {
namespace {

using synthesis::Move;
using synthesis::Timetable;

struct Limits {
  std::string_view runtime;
  std::int32_t steps = 0;   ///< The most steps of a thread block.
  std::int32_t blocks = 0;  ///< The most thread blocks of a GPU.
  /// A step can wait only for this many of a GPU's first thread blocks.
  std::int32_t awaitable = 0;
  std::string_view reduce_scatter;
};

/// Indexed by `Runtime`.
constexpr auto kLimits = std::to_array<Limits>({
    {.runtime = "RCCL",
     .steps = 64,
     .blocks = 64,
     .awaitable = 64,
     .reduce_scatter = "reducescatter"},
    {.runtime = "MSCCL",
     .steps = 256,
     .blocks = 216,
     .awaitable = 128,
     .reduce_scatter = "reduce_scatter"},
    {.runtime = "Azure's runtime",
     .steps = 64,
     .blocks = 1024,
     .awaitable = 128,
     .reduce_scatter = "reducescatter"},
});
constexpr std::int32_t kMaxChannels = 32;
constexpr std::int32_t kMaxEndsOnChannel = 32;  ///< Connections of one GPU, each way.
/// The XML elements that a rank keeps of the file.
constexpr std::int64_t kMaxElements = 4096;

class OverLimit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void keep_to(std::int64_t limit, std::int64_t count, std::string_view what) {
  if (count > limit) throw OverLimit{fmt::format("more than {} {}", format_count(limit), what)};
}

/// Gives each link a thread block at either end, and goes on to another channel when they are full.
class Exporter {
 public:
  Exporter(const synthesis::Timetable& timetable, const Limits& limits)
      : timetable_{timetable}, limits_{limits} {
    const synthesis::Task& task = timetable.task;
    keep_to(kMaxGpus, task.members, "GPUs");
    keep_to(kMaxElements, 2 * std::ssize(timetable.moves) / task.members, "elements for a GPU");
    keep_to(kMaxOffset + 1, task.blocks(), "chunks");
    algo_ = {.name = std::string{kExportName},
             .kind = task.kind,
             .chunks = static_cast<std::int32_t>(task.blocks()),
             .in_place = task.kind != CollectiveKind::all_to_all,
             .gpus = std::vector<Gpu>(task.members)};
  }

  Algo build() && {
    const synthesis::Addresses addresses{timetable_};
    keep_to(kMaxOffset + 1, addresses.blocks() - addresses.scratch(), "chunks of scratch");
    chunks_.resize(std::size_t{addresses.blocks()} * algo_.gpus.size());
    lanes_.resize(timetable_.links.size());

    // In order of time, and arrivals before the sends of the same instant.
    std::vector<std::tuple<Time, bool, std::uint32_t>> events;
    events.reserve(2 * timetable_.moves.size());
    for (std::uint32_t move = 0; move < timetable_.moves.size(); ++move) {
      events.emplace_back(timetable_.moves[move].start, true, move);
      events.emplace_back(timetable_.end(timetable_.moves[move]), false, move);
    }
    std::ranges::sort(events);
    for (const auto& [time, sends, index] : events) {
      const synthesis::Move& move = timetable_.moves[index];
      const auto [from, into] = addresses.of(index);
      const Step step{.source = address_of(from), .destination = address_of(into), .count = 1};
      if (sends) {
        send(move.link, step, from);
      } else {
        receive(move, step, into);
      }
    }
    for (std::uint32_t gpu = 0; gpu < algo_.gpus.size(); ++gpu) {
      finish(gpu, static_cast<std::int32_t>(addresses.blocks() - addresses.scratch()));
    }
    return std::move(algo_);
  }

 private:
  /// The thread blocks that a link uses now.
  struct Lane {
    std::int32_t channel = -1;
    std::int32_t sender = -1;
    std::int32_t receiver = -1;
  };
  struct Chunk {
    StepId written;
    StepId touched;
  };

  [[nodiscard]] Address address_of(std::uint32_t block) const {
    const auto offset = static_cast<std::int32_t>(block);
    if (algo_.in_place) {
      return {algo_.kind == CollectiveKind::all_gather ? Buffer::output : Buffer::input, offset};
    }
    const std::int32_t buffer = std::min(offset / algo_.chunks, 2);
    return {static_cast<Buffer>(buffer), offset - (buffer * algo_.chunks)};
  }

  Chunk& chunk_at(std::uint32_t gpu, std::uint32_t block) {
    return chunks_[(block * algo_.gpus.size()) + gpu];
  }

  std::int32_t add_block(std::uint32_t gpu, const ThreadBlock& block) {
    std::vector<ThreadBlock>& blocks = algo_.gpus[gpu].blocks;
    blocks.push_back(block);
    keep_to(limits_.blocks, std::ssize(blocks),
            fmt::format("thread blocks, of up to {} steps, on a GPU", limits_.steps));
    return static_cast<std::int32_t>(blocks.size() - 1);
  }

  StepId add_step(std::uint32_t gpu, std::int32_t block, Step step, StepId after) {
    std::vector<ThreadBlock>& blocks = algo_.gpus[gpu].blocks;
    if (after.block >= 0 && after.block != block) {
      keep_to(limits_.awaitable, after.block + 1, "thread blocks that a GPU waits for");
      step.after = after;
      blocks[after.block].steps[after.step].awaited = true;
    }
    blocks[block].steps.push_back(step);
    return {block, static_cast<std::int32_t>(blocks[block].steps.size() - 1)};
  }

  void open_lane(std::uint32_t link) {
    const auto [src, dst, duration] = timetable_.links[link];
    std::int32_t channel = lanes_[link].channel + 1;
    while (std::max(senders_[{src, channel}], receivers_[{dst, channel}]) == kMaxEndsOnChannel) {
      ++channel;
    }
    keep_to(kMaxChannels, channel + 1, "channels");
    ++senders_[{src, channel}];
    ++receivers_[{dst, channel}];
    lanes_[link] = {
        .channel = channel,
        .sender = add_block(src, {.sends_to = static_cast<std::int32_t>(dst), .channel = channel}),
        .receiver =
            add_block(dst, {.receives_from = static_cast<std::int32_t>(src), .channel = channel})};
  }

  void send(std::uint32_t link, Step step, std::uint32_t block) {
    const std::uint32_t gpu = timetable_.links[link].src;
    Chunk& chunk = chunk_at(gpu, block);
    StepId after = chunk.written;
    const std::int32_t sender = lanes_[link].sender;
    if (sender < 0) {
      open_lane(link);
    } else if (std::ssize(algo_.gpus[gpu].blocks[sender].steps) == limits_.steps) {
      // The new block takes over from the full one. A step has one dependency; a nop has the other.
      open_lane(link);
      const StepId last{sender, limits_.steps - 1};
      if (after.block < 0) {
        after = last;
      } else {
        add_step(gpu, lanes_[link].sender, {.destination = {Buffer::output}}, last);
      }
    }
    step.operation = kSend;
    chunk.touched = add_step(gpu, lanes_[link].sender, step, after);
  }

  // A chunk is sent at most once before it is written again, so its last step is all to wait for.
  void receive(const synthesis::Move& move, Step step, std::uint32_t block) {
    const std::uint32_t gpu = timetable_.links[move.link].dst;
    Chunk& chunk = chunk_at(gpu, block);
    step.operation = move.reduces != 0 ? kReceiveAndReduce : kReceive;
    chunk.written = add_step(gpu, lanes_[move.link].receiver, step, chunk.touched);
    chunk.touched = chunk.written;
  }

  void finish(std::uint32_t rank, std::int32_t scratch) {
    Gpu& gpu = algo_.gpus[rank];
    gpu.chunks[index_of(address_of(0).buffer)] = algo_.chunks;
    if (!algo_.in_place) {
      gpu.chunks = {algo_.chunks, algo_.chunks, scratch};
      const auto each = static_cast<std::int32_t>(timetable_.task.chunks_each);
      const std::int32_t block = add_block(rank, {});
      for (std::int32_t done = 0; done < each; done += kMaxCount) {
        const std::int32_t own = (static_cast<std::int32_t>(rank) * each) + done;
        const std::int32_t count = std::min(kMaxCount, each - done);
        add_step(rank, block,
                 {.operation = kCopy,
                  .source = {Buffer::input, own},
                  .destination = {Buffer::output, own},
                  .count = count},
                 {});
      }
    }
    std::int64_t elements = 1 + std::ssize(algo_.gpus);
    for (const ThreadBlock& block : gpu.blocks) elements += 1 + std::ssize(block.steps);
    keep_to(kMaxElements, elements, "elements for a GPU");
  }

  const synthesis::Timetable& timetable_;
  const Limits& limits_;
  Algo algo_;
  std::vector<Lane> lanes_;
  std::vector<Chunk> chunks_;
  /// Thread blocks, by GPU and channel.
  std::map<std::pair<std::uint32_t, std::int32_t>, std::int32_t> senders_;
  std::map<std::pair<std::uint32_t, std::int32_t>, std::int32_t> receivers_;
};

// The XML is written directly, since the runtimes' parser refuses the space that a library puts
// before "/>".
std::string xml_of(const Algo& algo, const Limits& limits, Bytes most) {
  std::string text;
  const auto out = std::back_inserter(text);
  std::int32_t channels = 1;
  for (std::size_t rank = 0; rank < algo.gpus.size(); ++rank) {
    const auto& [chunks, blocks] = algo.gpus[rank];
    fmt::format_to(out, R"(  <gpu id="{}" i_chunks="{}" o_chunks="{}" s_chunks="{}">{})", rank,
                   chunks[0], chunks[1], chunks[2], '\n');
    for (std::size_t id = 0; id < blocks.size(); ++id) {
      const ThreadBlock& block = blocks[id];
      channels = std::max(channels, block.channel + 1);
      fmt::format_to(out, R"(    <tb id="{}" send="{}" recv="{}" chan="{}">{})", id, block.sends_to,
                     block.receives_from, block.channel, '\n');
      for (std::size_t index = 0; index < block.steps.size(); ++index) {
        const Step& step = block.steps[index];
        fmt::format_to(out,
                       R"(      <step s="{}" type="{}" srcbuf="{}" srcoff="{}" dstbuf="{}" )"
                       R"(dstoff="{}" cnt="{}" depid="{}" deps="{}" hasdep="{:d}"/>{})",
                       index, name_of(step.operation, kOperations),
                       name_of(step.source.buffer, kBuffers), step.source.offset,
                       name_of(step.destination.buffer, kBuffers), step.destination.offset,
                       step.count, step.after.block, step.after.step, step.awaited, '\n');
      }
      text += "    </tb>\n";
    }
    text += "  </gpu>\n";
  }
  const bool scatters = algo.kind == CollectiveKind::reduce_scatter;
  return fmt::format(
      R"(<algo name="{}" proto="Simple" nchannels="{}" nchunksperloop="{}" ngpus="{}" coll="{}" )"
      R"(inplace="{:d}" outofplace="{:d}" minBytes="0" maxBytes="{}">)"
      "\n{}</algo>\n",
      algo.name, channels, algo.chunks, algo.gpus.size(),
      scatters ? limits.reduce_scatter : name_of(algo.kind, kCollectives), algo.in_place,
      !algo.in_place, most.count, text);
}

}  // namespace

bool keeps_to_limits(const synthesis::Timetable& timetable, Runtime runtime) {
  try {
    static_cast<void>(Exporter{timetable, kLimits[index_of(runtime)]}.build());
    return true;
  } catch (const OverLimit&) {
    return false;
  }
}

std::string export_xml(const synthesis::Timetable& timetable, Bytes size,
                       std::optional<Runtime> runtime, const std::string& file,
                       Warnings& warnings) {
  // A runtime sets scratch memory aside for the largest call, and MSCCL serves only smaller ones.
  const Bytes most = size * 2;
  std::string needs;
  for (const auto& [name, tried] : kRuntimes) {
    if (runtime.value_or(tried) != tried) continue;
    const Limits& limits = kLimits[index_of(tried)];
    std::string text;
    try {
      text = xml_of(Exporter{timetable, limits}.build(), limits, most);
      static_cast<void>(verify(read_algo(text, file)));
    } catch (const OverLimit& over) {
      needs += fmt::format("{}{} for {}", needs.empty() ? "" : "; ", over.what(), limits.runtime);
      continue;
    } catch (const InputError& error) {
      throw std::logic_error{fmt::format("an exported algorithm is wrong: {}", error.what())};
    }
    if (!needs.empty()) {
      warnings.add(
          WarningCode::infeasible,
          fmt::format("{} keeps to the limits of {}, and needs {}", file, limits.runtime, needs));
    }
    if (!runtime && timetable.task.kind == CollectiveKind::reduce_scatter) {
      warnings.add(
          WarningCode::infeasible,
          fmt::format(
              "{} is for {}, which calls this collective \"{}\"; MSCCL's name differs from that of "
              "RCCL and Azure, so name your runtime with --runtime",
              file, limits.runtime, limits.reduce_scatter));
    }
    return text;
  }
  throw InputError{{file},
                   fmt::format("{} load this schedule: it needs {}",
                               runtime ? "that runtime cannot" : "no MSCCL runtime can", needs),
                   "use fewer chunks or NPUs or a lower --unwind, or write a .csv file"};
}

}  // namespace astra::collectives::msccl
