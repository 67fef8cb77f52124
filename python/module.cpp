// The compiled half of the Python package. It hands over the table of commands and runs them; the
// files in astra/ make functions and results of that.

#include <cmath>
#include <iostream>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include "python/interruptible.hpp"
#include "python/own_work.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/help/help.hpp"
#include "tools/html/svg.hpp"
#include "tools/report/writers.hpp"
#include "tools/text/printable.hpp"

namespace astra::python {
namespace {

namespace py = pybind11;
using namespace pybind11::literals;
using Words = std::vector<std::string>;

/// A user's names and paths need not be UTF-8.
py::str to_str(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw py::error_already_set{};
  return py::reinterpret_steal<py::str>(decoded);
}

py::object to_python(const Json& value, const Report& report) {
  if (const RankArray* array = report.array_of(value)) return py::cast(RankArray{*array});
  if (value.is_object()) {
    py::dict facts;
    for (const auto& [key, inner] : value.items()) facts[to_str(key)] = to_python(inner, report);
    return facts;
  }
  if (value.is_array()) {
    py::list items;
    for (const Json& item : value) items.append(to_python(item, report));
    return items;
  }
  if (value.is_string()) return to_str(value.get_ref<const std::string&>());
  if (value.is_boolean()) return py::bool_{value.get<bool>()};
  if (value.is_number_unsigned()) return py::int_{value.get<std::uint64_t>()};
  if (value.is_number_integer()) return py::int_{value.get<std::int64_t>()};
  if (value.is_null() || !std::isfinite(value.get<double>())) return py::none{};
  return py::float_{value.get<double>()};
}

py::object document_of(const Report& report) {
  py::object document = to_python(report_head(report), report);
  document.attr("update")(to_python(report.data, report));
  return document;
}

py::bytearray doubles_of(const RankArray& array) {
  std::vector<double> values(array.size);
  for (std::size_t rank = 0; rank < array.size; ++rank) values[rank] = array.at(rank);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

py::list describe_commands() {
  py::list commands;
  for (const Command& command : all_commands()) {
    py::list flags;
    for (const CommandFlag& flag : command.flags) {
      flags.append(py::make_tuple(flag.name, flag.argument, flag_meaning(flag),
                                  flag.role != CommandFlag::Role::plain));
    }
    for (const KeyDescription& setting : settings_flags(command)) {
      const Flag& flag = setting.key.flag;
      for (const std::string_view name : {flag.name, flag.alias}) {
        if (name.empty()) continue;
        flags.append(py::make_tuple(name, flag.argument, flag_meaning(setting), flag.repeatable));
      }
    }
    commands.append(py::dict{"name"_a = command.name, "operand"_a = command.operand,
                             "summary"_a = command.summary, "flags"_a = flags,
                             "passes_on"_a = command.passes_on});
  }
  return commands;
}

Report run_words(const Words& words, const Words& program, const std::string& call,
                 const py::object& on_wait) {
  Report report;
  run_interruptibly(on_wait, [&](const std::stop_token& stop, const OnProgress& progress) {
    std::span<const std::string> rest{words};
    const Command command = take_command(rest);
    Arguments arguments = parse_arguments(command, rest);
    arguments.progress = progress;
    arguments.stop = stop;
    arguments.program = program;
    arguments.call = call;
    report = run_command(command, std::move(arguments));
  });
  return report;
}

Page draw_page(const Report& report, const py::object& on_wait) {
  Page page;
  run_interruptibly(on_wait, [&](const std::stop_token& stop, const OnProgress& progress) {
    page = report_page(report, cancellable(progress, stop));
  });
  return page;
}

void save_report(const Report& report, const std::string& path, const std::string& chart,
                 const py::object& on_wait) {
  run_interruptibly(on_wait, [&](const std::stop_token& stop, const OnProgress& progress) {
    write_report_file(report, path, chart, cancellable(progress, stop));
  });
}

Words chart_titles(const Page& page) {
  Words titles;
  titles.reserve(page.body.charts.size());
  for (const Chart& chart : page.body.charts) titles.push_back(printable(chart.title));
  return titles;
}

int run_program(const Words& words, const Words& program) {
  return run_command_line(words, std::cout, std::cerr, ::isatty(STDERR_FILENO) == 1, program);
}

void raise_as(const char* class_name, const InputError& error) {
  const py::object type = py::module_::import("astra._errors").attr(class_name);
  const Location& where = error.where();
  const py::object raised = type(to_str(error.problem()), to_str(error.hint()), to_str(where.file),
                                 where.line, to_str(where.place));
  PyErr_SetObject(type.ptr(), raised.ptr());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate_error(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    raise_as("UsageError", error);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  }
}

void define_module(py::module_& module) {
  py::register_local_exception_translator(translate_error);
  module.attr("version") = ASTRA_VERSION;
  py::class_<RankArray>{module, "RankArray"}.def("doubles", doubles_of);
  py::class_<Page>{module, "Page"}
      .def("html", html_document)
      .def("svg", svg_document)
      .def("charts", chart_titles);
  py::class_<Report>{module, "Report"}
      .def("document", document_of)
      .def("summary", [](const Report& report) { return printable(report.summary); })
      .def("failure", [](const Report& report) { return printable(report.failure); })
      .def("save", save_report)
      .def("page", draw_page)
      .def_readonly("main_table", &Report::main_table);
  module.def("commands", describe_commands);
  module.def("run", run_words);
  module.def("main", run_program, py::call_guard<py::gil_scoped_release>{});
  define_own_work(module);
}

}  // namespace
}  // namespace astra::python

PYBIND11_MODULE(_core, module) { astra::python::define_module(module); }
