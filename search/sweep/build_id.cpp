#include "search/sweep/build_id.hpp"

#include <cstddef>
#include <span>
#include <stdexcept>

#include <link.h>

// The linker puts this at the header of the program or library that has this code.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[];

namespace astra::search::sweep {

std::string_view build_id() {
  const auto* const header = reinterpret_cast<const ElfW(Ehdr)*>(__ehdr_start);
  const std::span segments{reinterpret_cast<const ElfW(Phdr)*>(__ehdr_start + header->e_phoff),
                           header->e_phnum};
  ElfW(Addr) start = 0;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type == PT_LOAD && segment.p_offset == 0) start = segment.p_vaddr;
  }
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const auto aligned = [&](std::size_t size) {
      return (size + segment.p_align - 1) / segment.p_align * segment.p_align;
    };
    const char* const notes = __ehdr_start + (segment.p_vaddr - start);
    for (std::size_t at = 0; at < segment.p_memsz;) {
      const auto* const note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const std::string_view owner{notes + at + sizeof *note, note->n_namesz};
      const std::size_t content = aligned(at + sizeof *note + note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID && owner.starts_with("GNU")) {
        return {notes + content, note->n_descsz};
      }
      at = aligned(content + note->n_descsz);
    }
  }
  throw std::logic_error{"the program was linked without --build-id"};
}

}  // namespace astra::search::sweep
