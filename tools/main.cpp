#include <csignal>
#include <iostream>
#include <string>
#include <vector>

#include <unistd.h>

#ifdef ASTRA_MIMALLOC
#include <mimalloc.h>
#endif

#include "tools/command_line.hpp"

int main(int count, char** words) {
#ifdef ASTRA_MIMALLOC
  // A large run touches its memory all over, and small pages then cost it a third of its time.
  mi_option_enable(mi_option_large_os_pages);
#endif
  // A closed pipe or a file past its size limit is then a failed write, which gets a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::vector<std::string> arguments{words + 1, words + count};
  return astra::tools::run_command_line(arguments, std::cout, std::cerr,
                                        ::isatty(STDERR_FILENO) == 1);
}
