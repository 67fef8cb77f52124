#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "collectives/msccl/algo.hpp"
#include "collectives/msccl/races.hpp"

namespace astra::collectives::msccl {
namespace {

/// Makes a `StepGraph` of an algorithm. A step that both receives and sends becomes two, since ours
/// send first.
class Translator {
 public:
  explicit Translator(const Algo& algo)
      : algo_{algo},
        output_{algo.in_place ? 0 : algo.chunks},
        graph_{.members = size32(algo.gpus), .blocks = algo.chunks} {
    for (std::uint32_t gpu = 0; gpu < graph_.members; ++gpu) add_gpu(gpu);
    graph_.memory = {memory_, static_cast<std::uint32_t>(output_)};
    graph_.order = {size32(graph_.steps), edges_};
  }

  synthesis::ExplicitCollective verify() && {
    for (const auto& [key, ends] : connections_) pair_up(key, ends);
    const Dependencies everything{size32(graph_.steps), edges_};
    refuse_deadlock(everything);
    if (const auto race = find_race(accesses_, everything)) {
      throw InputError{where(race->second),
                       fmt::format("{} races with {}: they touch the same chunk, one of them "
                                   "writes it, and either may come first",
                                   describe(race->second), describe(race->first)),
                       "let one wait for the other, with depid and deps"};
    }
    const std::uint32_t root = find_root();
    synthesis::ExplicitCollective collective{algo_.kind, root,
                                             std::make_shared<const StepGraph>(std::move(graph_))};
    if (const auto fault = collective.fault()) {
      throw InputError{
          {algo_.file},
          fmt::format("this {} gives a wrong result: {}", name_of(algo_.kind, kCollectiveKinds),
                      *fault),
          "a member is a GPU and a block is a chunk; check the types and offsets of its steps"};
    }
    return collective;
  }

 private:
  struct End {
    std::uint32_t step = 0;
    std::uint32_t first = 0;  ///< The block that it reads or writes.
    bool reduces = false;
  };
  struct Ends {
    std::vector<End> sends;
    std::vector<End> receives;
  };
  /// Sender, receiver and channel.
  using Connection = std::array<std::int32_t, 3>;

  [[nodiscard]] std::uint32_t block_of(std::uint32_t gpu, Address address) const {
    const auto own = static_cast<std::int32_t>(gpu * (algo_.chunks / graph_.members));
    std::int32_t base = output_ + algo_.chunks;
    if (address.buffer == Buffer::input) base = algo_.kind == CollectiveKind::all_gather ? own : 0;
    if (address.buffer == Buffer::output) {
      base = output_ + (algo_.kind == CollectiveKind::reduce_scatter ? own : 0);
    }
    return static_cast<std::uint32_t>(base + address.offset);
  }

  void add_gpu(std::uint32_t rank) {
    const Gpu& gpu = algo_.gpus[rank];
    // A sum that is only passed on is made beyond the scratch buffer, apart for each thread block.
    std::uint32_t spare = block_of(rank, {Buffer::scratch, gpu.chunks[index_of(Buffer::scratch)]});
    // Each step's first and last in the graph.
    std::vector<std::vector<Dependencies::Edge>> spans(gpu.blocks.size());
    for (std::uint32_t block = 0; block < gpu.blocks.size(); ++block) {
      std::int32_t most_passed_on = 0;
      for (const Step& step : gpu.blocks[block].steps) {
        const std::uint32_t first = size32(graph_.steps);
        add_step(rank, block, step, spare);
        if (!spans[block].empty()) edges_.push_back({first - 1, first});
        spans[block].push_back({first, size32(graph_.steps) - 1});
        if (step.operation.receives && !step.operation.writes) {
          most_passed_on = std::max(most_passed_on, step.count);
        }
      }
      // Otherwise a GPU that only sends would be done before it had sent a byte.
      if (!spans[block].empty() && !gpu.blocks[block].steps.back().awaited) {
        graph_.steps.back().acknowledged = true;
      }
      spare += static_cast<std::uint32_t>(most_passed_on);
    }
    memory_ = std::max(memory_, spare);
    for (std::uint32_t block = 0; block < gpu.blocks.size(); ++block) {
      for (std::size_t index = 0; index < spans[block].size(); ++index) {
        const StepId after = gpu.blocks[block].steps[index].after;
        if (after.block < 0) continue;
        edges_.push_back({spans[after.block][after.step].after, spans[block][index].before});
      }
    }
  }

  void add_step(std::uint32_t gpu, std::uint32_t block, const Step& step, std::uint32_t spare) {
    const Operation operation = step.operation;
    const ThreadBlock& owner = algo_.gpus[gpu].blocks[block];
    const auto rank = static_cast<std::int32_t>(gpu);
    const auto count = static_cast<std::uint32_t>(step.count);
    const std::uint32_t source = block_of(gpu, step.source);
    std::uint32_t result = operation.receives ? spare : source;
    if (operation.writes) result = block_of(gpu, step.destination);
    const auto open = [&](const MemoryAccess& access) {
      graph_.steps.push_back({gpu});
      accesses_.push_back(access);
      origins_.push_back(&step);
      return size32(graph_.steps) - 1;
    };

    std::uint32_t index = open({.gpu = gpu,
                                .block = block,
                                .read = {source, operation.reads ? count : 0},
                                .written = {result, operation.writes ? count : 0}});
    const bool reduces = operation.adds || (operation.receives && operation.reads);
    const bool onto_source = operation.receives && operation.reads && source == result;
    if (reduces) graph_.steps[index].reduction_traffic = 3 * std::int64_t{count};
    if (operation.receives) {
      connections_[{owner.receives_from, rank, owner.channel}].receives.push_back(
          {index, result, onto_source});
    }
    if (operation.reads && operation != kSend && !onto_source) {
      graph_.copies.push_back(
          {.step = index, .from = source, .into = result, .count = count, .reduces = reduces});
    }
    if (!operation.sends) return;
    if (operation.receives) {
      edges_.push_back({index, index + 1});
      index = open({gpu, block});
    }
    connections_[{rank, owner.sends_to, owner.channel}].sends.push_back({index, result});
  }

  void pair_up(const Connection& key, const Ends& ends) {
    const std::string name = fmt::format("GPU {} to GPU {} on channel {}", key[0], key[1], key[2]);
    for (const std::vector<End>* side : {&ends.sends, &ends.receives}) {
      if (side->empty() ||
          accesses_[side->front().step].block == accesses_[side->back().step].block) {
        continue;
      }
      throw InputError{where(side->back().step),
                       fmt::format("two thread blocks use one end of the connection from {}", name),
                       "move one of them to another channel"};
    }
    if (ends.sends.size() != ends.receives.size()) {
      const auto& longer = ends.sends.size() > ends.receives.size() ? ends.sends : ends.receives;
      throw InputError{where(longer.back().step),
                       fmt::format("the sends and receives from {} do not pair up: there are {} "
                                   "and {}, so this step would wait for ever",
                                   name, ends.sends.size(), ends.receives.size()),
                       "give each send a receive on the same channel"};
    }
    for (std::size_t index = 0; index < ends.sends.size(); ++index) {
      const End& send = ends.sends[index];
      const End& receive = ends.receives[index];
      const std::int32_t count = origins_[send.step]->count;
      if (count != origins_[receive.step]->count) {
        throw InputError{
            where(receive.step),
            fmt::format("{} has cnt {}, and matches {}, which has {}", describe(receive.step),
                        origins_[receive.step]->count, describe(send.step), count),
            "the n-th send of a connection matches its n-th receive; make them equal"};
      }
      graph_.steps[send.step].sends.push_back({.step = receive.step,
                                               .blocks = {.first = send.first, .count = count},
                                               .reduces = receive.reduces,
                                               .into = receive.first});
      edges_.push_back({send.step, receive.step});
    }
  }

  void refuse_deadlock(const Dependencies& everything) const {
    constexpr std::size_t kMostNamed = 6;
    std::vector<std::uint32_t> cycle = everything.find_cycle();
    if (cycle.empty()) return;
    std::ranges::reverse(cycle);
    std::vector<std::string> names;
    for (const std::uint32_t step : cycle) {
      if (names.empty() || names.back() != describe(step)) names.push_back(describe(step));
      if (names.size() == kMostNamed) break;
    }
    throw InputError{where(cycle.front()),
                     fmt::format("this algorithm deadlocks: {}, which {} the first",
                                 fmt::join(names, " waits for "),
                                 cycle.size() > kMostNamed ? "in the end waits for" : "waits for"),
                     "change the order of these steps, or their dependencies"};
  }

  /// The format names no root. It is the GPU that receives, or in a reduce sends, the least.
  [[nodiscard]] std::uint32_t find_root() const {
    if (!has_root(algo_.kind)) return 0;
    std::vector<std::int64_t> chunks(algo_.gpus.size());
    for (const auto& [key, ends] : connections_) {
      for (const End& send : ends.sends) {
        chunks[key[algo_.kind == CollectiveKind::broadcast ? 1 : 0]] += origins_[send.step]->count;
      }
    }
    return static_cast<std::uint32_t>(std::ranges::min_element(chunks) - chunks.begin());
  }

  [[nodiscard]] Location where(std::uint32_t step) const {
    return {algo_.file, origins_[step]->line};
  }

  [[nodiscard]] std::string describe(std::uint32_t step) const {
    const MemoryAccess& place = accesses_[step];
    return fmt::format("gpu {} tb {} step {}", place.gpu, place.block,
                       origins_[step] - algo_.gpus[place.gpu].blocks[place.block].steps.data());
  }

  const Algo& algo_;
  std::int32_t output_;
  std::uint32_t memory_ = 0;
  StepGraph graph_;
  std::vector<MemoryAccess> accesses_;  ///< By step of the graph.
  std::vector<const Step*> origins_;    ///< The step of the XML that each came from.
  std::vector<Dependencies::Edge> edges_;
  std::map<Connection, Ends> connections_;
};

}  // namespace

synthesis::ExplicitCollective verify(const Algo& algo) { return Translator{algo}.verify(); }

}  // namespace astra::collectives::msccl
