#include "collectives/synthesis/search/all_to_all.hpp"

#include "collectives/synthesis/search/balance.hpp"

namespace astra::collectives::synthesis {

Untimed route_all_to_all(const LinkModel& model, const Task& task, std::uint32_t rounds,
                         Random& random, const OnProgress& progress) {
  // A sender's k-th chunks to all the others follow one tree.
  const auto grow = [&](std::uint32_t tree, std::span<const std::int64_t> prices) {
    const PathTree paths = cheapest_paths(model, tree / task.chunks_each, prices);
    return LoadedTree{paths.last_link, paths.reach(model)};
  };
  const std::vector<LoadedTree> trees =
      balanced_trees(model, task.blocks(), grow, rounds, random, progress);
  Untimed work;
  auto& [moves, edges, priorities] = work;
  for (std::uint32_t tree = 0; tree < trees.size(); ++tree) {
    const std::uint32_t sender = tree / task.chunks_each;
    for (std::uint32_t receiver = 0; receiver < task.members; ++receiver) {
      const std::uint32_t chunk =
          (sender * task.blocks()) + (receiver * task.chunks_each) + (tree % task.chunks_each);
      // From the last hop backwards. The draw only settles ties.
      double to_go = random.uniform() * to_seconds(model.shortest);
      for (std::uint32_t at = receiver; at != sender;) {
        const std::uint32_t link = trees[tree].last_link[at];
        if (at != receiver) edges.push_back({size32(moves), size32(moves) - 1});
        moves.push_back({{}, chunk, link & 0x7fff'ffffU});
        priorities.push_back(static_cast<float>(-to_go));
        to_go += to_seconds(model.links[link].duration);
        at = model.links[link].src;
      }
    }
  }
  return work;
}

}  // namespace astra::collectives::synthesis
