#pragma once

#include <map>
#include <string>
#include <vector>

#include "astra_core/io/shared_inputs.hpp"
#include "search/sweep/rows.hpp"
#include "tools/sweep/names.hpp"
#include "tools/sweep/request.hpp"

namespace astra::sweep {

/// Runs the points of a study in this process, on inputs that they share.
class PointRunner {
 public:
  /// Refuses a name that no point could take. `subject` must outlive it.
  PointRunner(const Subject& subject, unsigned threads, Warnings& warnings);

  /// The files that its points may read.
  [[nodiscard]] std::vector<std::string> inputs() const;
  /// It may be called on several threads at once. `threads` are this point's own.
  [[nodiscard]] Results run(std::uint64_t point, unsigned threads, const std::stop_token& stop);

 private:
  void check_axes(Warnings& warnings) const;
  void warn_of_overrides(Warnings& warnings);
  void check_items(const NamedItems& items);
  [[nodiscard]] Arguments arguments_of(const std::vector<Given>& givens);

  const Command& command_;
  const Study& study_;
  std::vector<std::string> columns_;
  std::map<std::string, Route, std::less<>> routes_;
  bool takes_threads_ = false;
  SharedInputs shared_;
};

}  // namespace astra::sweep
