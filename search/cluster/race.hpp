#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "search/cluster/examine.hpp"
#include "search/cluster/field.hpp"

// Branch and bound over designs. Every question of a search is a heat among some of them, and what
// one heat learns serves all the others.

namespace astra::search::design {

using Admits = std::function<bool(const Candidate&)>;

struct Heat {
  Measure measure;
  Admits admits;  ///< Who takes part.
  double work_limit = 0;
  double tolerance = 0;         ///< A design that can gain no more than this share is passed over.
  double cutoff = kUnlimited;   ///< A design that scores more is of no interest, even if it wins.
  bool needs_a_winner = false;  ///< It goes past its limit on work until it has one.
  bool ends_at_a_winner = false;  ///< The first will do.
};

struct RaceOptions {
  double memory_reserve = 0;
  unsigned threads = 1;  ///< They change no result.
  OnProgress progress = no_progress;
  /// Hears of each design that has been examined, on any thread.
  std::function<void(const Candidate&)> record = [](const Candidate&) {};
};

/// The best that has been simulated of those that are admitted, or null.
[[nodiscard]] const Candidate* leader_of(const Candidates& field, const Measure& measure,
                                         const Admits& admits);

class Race {
 public:
  /// Keeps references to all three.
  Race(Candidates& field, const Goal& goal, const RaceOptions& options);

  /// Examines designs until none that takes part could beat the leader. Gives false if the limit on
  /// work came first.
  bool run(const Heat& heat);
  /// Adds a variant of a design.
  const Candidate& add(Candidate variant);
  /// For work on a design outside any heat.
  [[nodiscard]] Inquiry inquiry(const Measure& measure) const;

  [[nodiscard]] const Candidates& field() const { return field_; }
  [[nodiscard]] const Goal& goal() const { return goal_; }
  [[nodiscard]] double work() const { return work_; }
  [[nodiscard]] std::size_t examinations() const { return examinations_; }

 private:
  /// Those that could still win, the most promising first.
  [[nodiscard]] std::vector<std::size_t> contenders(const Heat& heat, const Candidate* leader,
                                                    const std::vector<bool>& decided) const;
  [[nodiscard]] std::vector<std::size_t> next_wave(const Heat& heat,
                                                   const std::vector<std::size_t>& contenders,
                                                   std::size_t most) const;
  void share_findings(const Candidate& source);

  Candidates& field_;
  const Goal& goal_;
  const RaceOptions& options_;
  std::vector<std::vector<std::size_t>> families_;
  double work_ = 0;
  std::size_t examinations_ = 0;
};

}  // namespace astra::search::design
