// The compiled half of the Python package. It hands over the table of commands and runs them; the
// files in astra/ make functions and results of that.

#include <array>
#include <cmath>
#include <iostream>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include "astra_core/printable.hpp"
#include "python/interruptible.hpp"
#include "python/own_work.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/help/help.hpp"
#include "tools/html/svg.hpp"
#include "tools/report/writers.hpp"

namespace astra::python {

using tools::Page;
using tools::Report;

namespace {

namespace py = pybind11;
using namespace pybind11::literals;
using Words = std::vector<std::string>;

/// Decodes text, replacing what is not UTF-8, as a user's names and paths may not be.
py::str to_str(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw py::error_already_set{};
  return py::reinterpret_steal<py::str>(decoded);
}

py::object to_python(const Datum& value) {
  switch (value.kind()) {
    case Datum::Kind::by_rank:
      return py::cast(RankArray{value.by_rank()});
    case Datum::Kind::group: {
      py::dict facts;
      for (const Fact& fact : value.members()) {
        if (fact.is_data()) facts[to_str(fact.key)] = to_python(fact.value);
      }
      return facts;
    }
    case Datum::Kind::list: {
      py::list items;
      for (const Datum& item : value.items()) items.append(to_python(item));
      return items;
    }
    case Datum::Kind::text:
      return to_str(value.text());
    case Datum::Kind::flag:
      return py::bool_{value.integer() != 0};
    case Datum::Kind::integer:
      return py::int_{value.integer()};
    case Datum::Kind::number:
      if (std::isfinite(value.number())) return py::float_{value.number()};
      break;
    case Datum::Kind::null:
    case Datum::Kind::absent:
      break;
  }
  return py::none{};
}

py::list describe_report(const Report& report) {
  py::list facts;
  for (const auto& [path, label, unit] : describe_facts(tools::report_document(report))) {
    facts.append(py::make_tuple(to_str(path), to_str(label), unit));
  }
  return facts;
}

py::bytearray doubles_of(const RankArray& array) {
  std::vector<double> values(array.size);
  for (std::size_t rank = 0; rank < array.size; ++rank) values[rank] = array.at(rank);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

std::string_view type_name(ValueType type) {
  // In the order of `ValueType`.
  constexpr std::array kTypes{"other", "text", "path", "boolean", "integer", "number", "quantity"};
  return kTypes.at(static_cast<std::size_t>(type));
}

py::list describe_keys() {
  py::list keys;
  for (const KeyDescription& row : tools::listed_settings()) {
    const SettingKey& key = row.key;
    keys.append(
        py::make_tuple(key.name, key.help, tools::readable_default(row), type_name(key.type)));
  }
  return keys;
}

py::list describe_commands() {
  py::list commands;
  for (const tools::Command& command : tools::all_commands()) {
    py::list flags;
    for (const auto* rows : {&command.flags, &command.settings_flags}) {
      for (const KeyDescription& row : *rows) {
        const Flag& flag = row.key.flag;
        for (const std::string_view name : {flag.name, flag.alias}) {
          if (name.empty()) continue;
          flags.append(py::make_tuple(name, flag.argument, tools::flag_meaning(row),
                                      flag.repeatable, type_name(row.key.type)));
        }
      }
    }
    commands.append(py::dict{"name"_a = command.name, "operand"_a = command.operand,
                             "summary"_a = command.summary, "example"_a = command.example,
                             "flags"_a = flags, "passes_on"_a = command.passes_on});
  }
  return commands;
}

Report run_words(const Words& words, const Words& program, const std::string& call,
                 const py::object& on_wait) {
  Report report;
  run_interruptibly(on_wait, [&](const std::stop_token& stop, const OnProgress& progress) {
    std::span<const std::string> rest{words};
    const tools::Command& command = tools::take_command(rest);
    simulation::Arguments arguments = tools::parse_arguments(command, rest);
    arguments.progress = progress;
    arguments.stop = stop;
    arguments.program = program;
    arguments.call = call;
    report = tools::run_command(command, std::move(arguments));
  });
  return report;
}

Page draw_page(const Report& report, const py::object& on_wait) {
  Page page;
  run_interruptibly(on_wait, [&](const std::stop_token& stop, const OnProgress& progress) {
    page = tools::report_page(report, tools::cancellable(progress, stop));
  });
  return page;
}

void save_report(const Report& report, const std::string& path, const std::string& chart,
                 const py::object& on_wait) {
  run_interruptibly(on_wait, [&](const std::stop_token& stop, const OnProgress& progress) {
    tools::write_report_file(report, path, chart, tools::cancellable(progress, stop));
  });
}

Words chart_titles(const Page& page) {
  Words titles;
  titles.reserve(page.body.charts.size());
  for (const tools::Chart& chart : page.body.charts) titles.push_back(printable(chart.title));
  return titles;
}

int run_program(const Words& words, const Words& program) {
  return tools::run_command_line(words, std::cout, std::cerr, ::isatty(STDERR_FILENO) == 1,
                                 program);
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
  } catch (const simulation::UsageError& error) {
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
      .def("html", tools::html_document)
      .def("svg", tools::svg_document)
      .def("charts", chart_titles);
  py::class_<Report>{module, "Report"}
      .def("document",
           [](const Report& report) { return to_python(tools::report_document(report)); })
      .def("describe", describe_report)
      .def("summary", [](const Report& report) { return printable(tools::report_text(report)); })
      .def("failure", [](const Report& report) { return printable(report.failure); })
      .def("save", save_report)
      .def("page", draw_page)
      .def_readonly("main_table", &Report::main_table);
  module.def("commands", describe_commands);
  module.def("keys", describe_keys);
  module.def("run", run_words);
  module.def("main", run_program, py::call_guard<py::gil_scoped_release>{});
  define_own_work(module);
}

}  // namespace
}  // namespace astra::python

PYBIND11_MODULE(_core, module) { astra::python::define_module(module); }
