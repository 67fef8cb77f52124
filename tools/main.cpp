#include <csignal>
#include <iostream>
#include <string>
#include <vector>

#include <unistd.h>

#ifdef ASTRA_MIMALLOC
#include <mimalloc.h>
#endif

#include "tools/command_line.hpp"

#ifdef ASTRA_MIMALLOC
namespace {

// Page faults on small pages take a third of a run's time, and a large run also misses the TLB.
void ask_for_large_pages() {
  mi_option_enable(mi_option_large_os_pages);
  mi_option_set(mi_option_eager_commit_delay, 0);
}

// The shared libraries' constructors make the first heap, so the options are set before them.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries = ask_for_large_pages;

}  // namespace
#endif

int main(int count, char** words) {
  // A closed pipe or a file past its size limit is then a failed write, which gets a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::vector<std::string> arguments{words + 1, words + count};
  return astra::tools::run_command_line(arguments, std::cout, std::cerr,
                                        ::isatty(STDERR_FILENO) == 1);
}
