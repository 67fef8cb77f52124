#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "astra_core/io/shared_inputs.hpp"
#include "search/sweep/names.hpp"
#include "search/sweep/request.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// Runs the points of a study in this process, on inputs that they share.
class PointRunner {
 public:
  /// Refuses a name that no point could take. `subject` must outlive it.
  PointRunner(const Subject& subject, unsigned threads, Warnings& warnings);

  /// The files that its points may read.
  [[nodiscard]] std::vector<std::string> inputs();
  /// The call that these values make, as `Study::givens_at` has them.
  [[nodiscard]] simulation::Arguments arguments_of(const std::vector<Given>& givens);
  /// It may be called on several threads at once. `threads` are this point's own.
  [[nodiscard]] Results run(std::uint64_t point, unsigned threads, const std::stop_token& stop);

 private:
  void check_axes(Warnings& warnings) const;
  void warn_of_overrides(Warnings& warnings);
  void check_items(const simulation::NamedItems& items);
  void add_inputs(const std::vector<Given>& givens, std::set<std::string>& files);

  const Subject& subject_;
  const simulation::CommandForm& command_;
  const Study& study_;
  std::vector<std::string> columns_;
  std::map<std::string, Route, std::less<>> routes_;
  SharedInputs shared_;
};

}  // namespace astra::search::sweep
