#include "simulation/storage/play/copier.hpp"

namespace astra::simulation::storage {

Copier::Copier(const Scenario& scenario, Devices& devices, Holdings& holdings)
    : scenario_{scenario}, devices_{devices}, holdings_{holdings} {
  const std::uint32_t nodes = scenario.training.node_count();
  const Policy policy = scenario.acting_policy();
  is_placing_.assign(nodes, policy != Policy::none && policy != Policy::stage ? 1 : 0);
  pools_.resize(nodes * scenario.tiers.size());
  for (std::size_t index = 0; index < pools_.size(); ++index) {
    const std::size_t tier = index % scenario.tiers.size();
    pools_[index].idle =
        tier == scenario.pfs() ? scenario.copy_threads : scenario.tiers[tier].copy_threads;
  }
}

Copier::ThreadPool& Copier::pool_of(Place target) {
  const bool has_its_own = scenario_.tiers[target.tier].copy_threads != 0;
  return pools_[(target.node * scenario_.tiers.size()) +
                (has_its_own ? target.tier : scenario_.pfs())];
}

Copier::Copy Copier::copy_for(Job job) const {
  const Holding& holding = holdings_[job.holding];
  return {.job = job, .target = {.node = holding.node, .tier = holding.tier}, .next = job.first};
}

void Copier::trigger(std::uint32_t holding, bool has_all) {
  if (is_placing_[holdings_[holding].node] == 0) return;
  if (holdings_[holding].state != Holding::State::unplaced) return;
  holdings_.trigger(holding);
  triggers_.push_back({holding, has_all ? Step::create : Step::read});
}

// Triggers that are already queued when placement ends are still tried.
void Copier::decide() {
  const bool may_evict = scenario_.policy == Policy::lru;
  for (const Job& job : triggers_) {
    const std::uint32_t node = holdings_[job.holding].node;
    if (holdings_.reserve(job.holding, may_evict)) {
      submit(job);
    } else if (!may_evict) {
      is_placing_[node] = 0;
    }
  }
  triggers_.clear();
}

std::int64_t Copier::stage_in(const FileAssignment& assignment) {
  std::int64_t unstaged = 0;
  for (std::uint32_t node = 0; node < is_placing_.size(); ++node) {
    for (const std::uint32_t file : assignment.share(node)) {
      std::uint32_t holding = kNone;
      holdings_.acquire(node, {&file, 1}, {&holding, 1});
      if (holdings_.reserve(holding, false)) {
        submit({holding, Step::open_source});
      } else {
        ++unstaged;
      }
      holdings_.release(holding);
    }
  }
  return unstaged;
}

void Copier::submit(Job job) {
  ++unfinished_;
  const Copy copy = copy_for(job);
  ThreadPool& pool = pool_of(copy.target);
  if (pool.idle == 0) {
    queued_.push(pool.queue, job);
    return;
  }
  --pool.idle;
  const std::uint32_t id = copies_.acquire();
  copies_[id] = copy;
  resume(id);
}

void Copier::resume(std::uint32_t id) {
  const Actor actor{Actor::Kind::copy, id};
  Copy& copy = copies_[id];
  const Place source{copy.target.node, scenario_.pfs()};
  const auto waits_for = [&](Place place, Devices::Counter call) {
    return devices_.waits_until(devices_.metadata(place, call), actor);
  };
  for (bool waits = false; !waits;) {
    const std::uint32_t holding = copy.job.holding;
    const Step step = copy.next;
    if (step != Step::end) copy.next = static_cast<Step>(index_of(step) + 1);
    switch (step) {
      case Step::open_source:
        waits = waits_for(source, &TierUse::opens);
        break;
      case Step::read:
        devices_.read(actor, source, holdings_.size_of(holding), holdings_[holding].is_cached);
        return;
      case Step::close_source:
        holdings_.cache(holding);
        // A copy that a reader triggered shares the reader's descriptor.
        waits = copy.job.first == Step::open_source && waits_for(source, &TierUse::closes);
        break;
      case Step::create:
        waits = waits_for(copy.target, &TierUse::opens);
        break;
      case Step::write:
        devices_.write(actor, copy.target, holdings_.size_of(holding));
        return;
      case Step::close:
        holdings_.cache(holding);
        holdings_.place(holding);
        waits = waits_for(copy.target, &TierUse::closes);
        break;
      case Step::end:
        --unfinished_;
        ThreadPool& pool = pool_of(copy.target);
        if (pool.queue.empty()) {
          ++pool.idle;
          copies_.release(id);
          return;
        }
        copy = copy_for(queued_.pop(pool.queue));
        break;
    }
  }
}

}  // namespace astra::simulation::storage
