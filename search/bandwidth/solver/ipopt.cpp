#include "search/bandwidth/solver/ipopt.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>

#include "astra_core/shared_library.hpp"

// The header is plain C, with names such as Index and Number.
namespace astra::search::bandwidth::c {
#include <coin/IpStdCInterface.h>
}

namespace astra::search::bandwidth {
namespace {

/// Ipopt's "no bound".
constexpr double kNoBound = 1e20;

struct IpoptLibrary : SharedLibrary {
  IpoptLibrary() : SharedLibrary{"libipopt.so.1", "the solver Ipopt", "coinor-libipopt1v5"} {}

  decltype(c::CreateIpoptProblem)* create =
      find<decltype(c::CreateIpoptProblem)>("CreateIpoptProblem");
  decltype(c::FreeIpoptProblem)* free = find<decltype(c::FreeIpoptProblem)>("FreeIpoptProblem");
  decltype(c::AddIpoptStrOption)* set_text =
      find<decltype(c::AddIpoptStrOption)>("AddIpoptStrOption");
  decltype(c::AddIpoptNumOption)* set_real =
      find<decltype(c::AddIpoptNumOption)>("AddIpoptNumOption");
  decltype(c::AddIpoptIntOption)* set_whole =
      find<decltype(c::AddIpoptIntOption)>("AddIpoptIntOption");
  decltype(c::IpoptSolve)* solve = find<decltype(c::IpoptSolve)>("IpoptSolve");
};

void set_options(const IpoptLibrary& ipopt, c::IpoptProblem problem) {
  const auto set = [&](auto* setter, std::string key, auto value) {
    if (setter(problem, key.data(), value) == 0) throw std::logic_error{"Ipopt refuses " + key};
  };
  set(ipopt.set_whole, "print_level", 0);
  set(ipopt.set_text, "sb", std::string{"yes"}.data());  // No banner.
  // By default it reads ipopt.opt from the working folder.
  set(ipopt.set_text, "option_file_name", std::string{}.data());
  set(ipopt.set_text, "mu_strategy", std::string{"adaptive"}.data());
  set(ipopt.set_real, "mu_min", 1e-14);
  set(ipopt.set_real, "tol", 1e-12);
  set(ipopt.set_real, "bound_relax_factor", 0.0);  // c / x needs x > 0.
  set(ipopt.set_whole, "max_iter", 300);
}

const ReciprocalProgram& program_in(void* data) {
  return *static_cast<const ReciprocalProgram*>(data);
}

double value_of(std::span<const Term> terms, const double* x) {
  double sum = 0;
  for (const Term& term : terms) {
    sum += term.reciprocal ? term.factor / x[term.variable] : term.factor * x[term.variable];
  }
  return sum;
}

double derivative_of(const Term& term, const double* x) {
  return term.reciprocal ? -term.factor / (x[term.variable] * x[term.variable]) : term.factor;
}

int objective_callback(int /*size*/, double* x, int /*is_new*/, double* value, void* data) {
  *value = value_of(program_in(data).objective, x);
  return 1;
}

int gradient_callback(int size, double* x, int /*is_new*/, double* gradient, void* data) {
  std::fill_n(gradient, size, 0.0);
  for (const Term& term : program_in(data).objective)
    gradient[term.variable] = derivative_of(term, x);
  return 1;
}

int limits_callback(int /*size*/, double* x, int /*is_new*/, int /*count*/, double* values,
                    void* data) {
  for (const auto& limit : program_in(data).limits) *values++ = value_of(limit.terms, x);
  return 1;
}

/// When `values` is null, Ipopt asks this callback and the next for the places of their entries.
int jacobian_callback(int /*size*/, double* x, int /*is_new*/, int count, int /*entries*/,
                      int* rows, int* columns, double* values, void* data) {
  for (int row = 0; row < count; ++row) {
    for (const Term& term : program_in(data).limits[row].terms) {
      if (values != nullptr) {
        *values++ = derivative_of(term, x);
      } else {
        *rows++ = row;
        *columns++ = static_cast<int>(term.variable);
      }
    }
  }
  return 1;
}

/// The Hessian is diagonal, since each term has one variable.
int hessian_callback(int size, double* x, int /*is_new*/, double objective_weight, int count,
                     double* weights, int /*are_new*/, int /*entries*/, int* rows, int* columns,
                     double* values, void* data) {
  if (values == nullptr) {
    for (int at = 0; at < size; ++at) rows[at] = columns[at] = at;
    return 1;
  }
  std::fill_n(values, size, 0.0);
  const auto add = [&](std::span<const Term> terms, double weight) {
    for (const Term& term : terms) {
      if (term.reciprocal)
        values[term.variable] -= 2 * weight * derivative_of(term, x) / x[term.variable];
    }
  };
  add(program_in(data).objective, objective_weight);
  for (int row = 0; row < count; ++row) add(program_in(data).limits[row].terms, weights[row]);
  return 1;
}

}  // namespace

Iterate minimize(const ReciprocalProgram& program) {
  // Ipopt and its linear solver, MUMPS, keep state in globals.
  static std::mutex turn;
  const std::scoped_lock lock{turn};
  static const IpoptLibrary ipopt;

  std::vector<double> least_x(program.variables, 0);
  std::vector<double> most_x(program.variables, kNoBound);
  std::vector<double> least;
  std::vector<double> most;
  std::size_t entries = 0;
  for (const ReciprocalProgram::Limit& limit : program.limits) {
    least.push_back(limit.equal ? limit.most : -kNoBound);
    most.push_back(limit.most);
    entries += limit.terms.size();
  }
  const auto size = static_cast<int>(program.variables);
  const std::unique_ptr<c::IpoptProblemInfo, decltype(ipopt.free)> problem{
      ipopt.create(size, least_x.data(), most_x.data(), static_cast<int>(most.size()), least.data(),
                   most.data(), static_cast<int>(entries), size, 0, objective_callback,
                   limits_callback, gradient_callback, jacobian_callback, hessian_callback),
      ipopt.free};
  if (!problem) throw std::logic_error{"Ipopt refuses the program"};
  set_options(ipopt, problem.get());

  Iterate end{.x = std::vector<double>(program.variables, 1),
              .multipliers = std::vector<double>(most.size())};
  ipopt.solve(problem.get(), end.x.data(), nullptr, nullptr, end.multipliers.data(), nullptr,
              nullptr, const_cast<ReciprocalProgram*>(&program));
  return end;
}

}  // namespace astra::search::bandwidth
