#include "simulation/storage/play/readers.hpp"

#include <algorithm>

namespace astra::simulation::storage {

std::int64_t open_files_a_node(const Scenario& scenario) {
  const Reader& reader = scenario.reader;
  const std::int64_t asked = reader.interleave == 0 ? reader.threads : reader.interleave;
  const std::int64_t nodes = scenario.training.node_count();
  return std::min(asked * scenario.training.node_accelerators(),
                  (scenario.dataset.file_count() + nodes - 1) / nodes);
}

Readers::Readers(const Scenario& scenario, Devices& devices, Holdings& holdings, Copier& copier)
    : scenario_{scenario},
      devices_{devices},
      holdings_{holdings},
      copier_{copier},
      maps_{scenario.reader.access == Access::mmap},
      nodes_(scenario.training.node_count()) {
  const auto open_files = static_cast<std::size_t>(open_files_a_node(scenario));
  cursors_.reserve(nodes_.size() * open_files);
  for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
    nodes_[node].idle_threads =
        std::int64_t{scenario.reader.threads} * scenario.training.node_accelerators();
    cursors_.insert(cursors_.end(), open_files, {.node = node});
  }
}

void Readers::begin_epoch(const FileAssignment& assignment) {
  for (std::uint32_t number = 0; number < nodes_.size(); ++number) {
    Node& node = nodes_[number];
    node.files = assignment.share(number);
    node.files_opened = 0;
    node.samples = std::ssize(node.files) * scenario_.dataset.samples_per_file;
    node.delivered = node.claimed = 0;
  }
  for (std::uint32_t id = 0; id < cursors_.size(); ++id) {
    if (cursors_[id].next != Step::retired) continue;
    cursors_[id].next = Step::open;
    waiting_.push(nodes_[cursors_[id].node].waiting, id);
  }
}

void Readers::ask_for(std::int64_t step) {
  const std::int64_t needed = scenario_.training.node_samples(step + 1);
  const std::int64_t ahead = step + 1 + scenario_.reader.read_ahead;
  const std::int64_t most = scenario_.training.max_steps;
  allowed_ = scenario_.training.node_samples(most == 0 ? ahead : std::min(ahead, most));
  for (Node& node : nodes_) {
    node.needed = std::min(needed, node.samples);
    if (node.delivered < node.needed) ++nodes_short_;
    dispatch(node);
  }
}

bool Readers::are_idle() const {
  const std::int64_t threads =
      std::int64_t{scenario_.reader.threads} * scenario_.training.node_accelerators();
  return std::ranges::all_of(nodes_,
                             [&](const Node& node) { return node.idle_threads == threads; });
}

void Readers::end_epoch() {
  for (Cursor& cursor : cursors_) {
    if (cursor.holding != kNone) close(cursor);
  }
  // `take_file` acquires a run of files at once, and the rest of it will not be opened.
  for (const Node& node : nodes_) {
    for (std::size_t file = node.files_opened;
         file % node.upcoming.size() != 0 && file < node.files.size(); ++file) {
      holdings_.release(node.upcoming[file % node.upcoming.size()]);
    }
  }
}

// Settles the next request, and counts on its samples from now on. Were that left until the file is
// open, every free thread would start in the meantime, far beyond the read-ahead.
inline void Readers::plan_request(Cursor& cursor) {
  const std::int64_t file_size = holdings_.size_of(cursor.holding).count;
  const std::int64_t most = scenario_.reader.request_size.count;
  const std::int64_t left = file_size - cursor.offset;
  cursor.size = {most == 0 ? left : std::min(most, left)};
  cursor.offset += cursor.size.count;
  cursor.coming = static_cast<std::uint32_t>(__int128_t{cursor.offset} *
                                             scenario_.dataset.samples_per_file / file_size);
  const std::uint32_t samples = std::max(1U, cursor.coming - cursor.samples);
  nodes_[cursor.node].claimed += std::int64_t{samples} - cursor.claimed;
  cursor.claimed = samples;
}

inline std::uint32_t Readers::take_file(std::uint32_t number) {
  Node& node = nodes_[number];
  const std::size_t place = node.files_opened % node.upcoming.size();
  if (place == 0) {
    const auto left = node.files.subspan(node.files_opened);
    holdings_.acquire(number, left.first(std::min(left.size(), node.upcoming.size())),
                      node.upcoming);
  }
  ++node.files_opened;
  holdings_.use(node.upcoming[place]);
  return node.upcoming[place];
}

void Readers::dispatch(Node& node) {
  while (node.idle_threads > 0 && node.claimed < allowed_ && !node.waiting.empty()) {
    const std::uint32_t id = waiting_.pop(node.waiting);
    Cursor& cursor = cursors_[id];
    if (cursor.holding == kNone) {
      if (node.files_opened == node.files.size()) {
        cursor.next = Step::retired;
        continue;
      }
      cursor = {.node = cursor.node, .holding = take_file(cursor.node), .is_first_request = true};
    }
    --node.idle_threads;
    cursor.next = Step::open;
    work(id);
  }
}

// Settles the tier of the next request. A mapping stays on the tier where it was made.
inline Time Readers::open(Cursor& cursor) {
  if (maps_ && cursor.opened != 0) return devices_.now();
  cursor.tier = static_cast<std::uint8_t>(holdings_.tier_of(cursor.holding));
  const auto bit = static_cast<std::uint8_t>(1U << cursor.tier);
  if ((cursor.opened & bit) != 0) return devices_.now();
  cursor.opened |= bit;
  const Place place{cursor.node, cursor.tier};
  const Time opened = devices_.metadata(place, &TierUse::opens);
  return maps_ ? std::max(opened, devices_.metadata(place, &TierUse::maps)) : opened;
}

inline bool Readers::receive(Cursor& cursor) {
  if (cursor.is_first_request && !maps_ && cursor.tier == scenario_.pfs()) {
    copier_.trigger(cursor.holding, cursor.offset == holdings_.size_of(cursor.holding).count);
  }
  cursor.is_first_request = false;
  if (cursor.coming == cursor.samples) return false;
  Node& node = nodes_[cursor.node];
  const bool was_short = node.delivered < node.needed;
  node.delivered += cursor.coming - cursor.samples;
  if (was_short && node.delivered >= node.needed) --nodes_short_;
  cursor.samples = cursor.coming;
  cursor.claimed = 0;
  return true;
}

Time Readers::close(Cursor& cursor) {
  if (cursor.samples == scenario_.dataset.samples_per_file) holdings_.cache(cursor.holding);
  holdings_.release(cursor.holding);
  cursor.holding = kNone;
  Time closed = devices_.now();
  for (std::uint32_t tier = 0; tier <= scenario_.pfs(); ++tier) {
    if (((cursor.opened >> tier) & 1U) == 0) continue;
    closed = std::max(closed, devices_.metadata({cursor.node, tier}, &TierUse::closes));
  }
  return closed;
}

bool Readers::work(std::uint32_t id) {
  const Actor actor{Actor::Kind::reader, id};
  Cursor& cursor = cursors_[id];
  if (cursor.next == Step::preprocess) {
    cursor.next = Step::receive;
    const Time busy =
        checked_product(scenario_.reader.preprocess_time, cursor.coming - cursor.samples);
    if (devices_.waits_until(checked_sum(devices_.now(), busy), actor)) return false;
  }
  if (cursor.next == Step::receive) {
    cursor.next = receive(cursor) ? Step::rest : Step::open;
    const bool is_read = cursor.samples == scenario_.dataset.samples_per_file;
    if (is_read && devices_.waits_until(close(cursor), actor)) return false;
  }
  if (cursor.next == Step::rest) return true;
  if (cursor.next == Step::open) {
    cursor.next = Step::request;
    plan_request(cursor);
    if (devices_.waits_until(open(cursor), actor)) return false;
  }
  // An mmap returns before it has any of the data.
  if (cursor.is_first_request && maps_ && cursor.tier == scenario_.pfs()) {
    copier_.trigger(cursor.holding, false);
  }
  devices_.read(actor, {cursor.node, cursor.tier}, cursor.size,
                holdings_[cursor.holding].is_cached);
  cursor.next = scenario_.reader.preprocess_time > Time{} ? Step::preprocess : Step::receive;
  return false;
}

void Readers::resume(std::uint32_t id) {
  if (!work(id)) return;
  Node& node = nodes_[cursors_[id].node];
  ++node.idle_threads;
  waiting_.push(node.waiting, id);
  dispatch(node);
}

}  // namespace astra::simulation::storage
