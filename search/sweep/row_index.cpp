#include "search/sweep/row_index.hpp"

#include "astra_core/error.hpp"
#include "astra_core/io/descriptor.hpp"

namespace astra::search::sweep {
namespace {

[[noreturn]] void refuse_without_index() {
  throw InputError{{P_tmpdir},
                   "a sweep cannot keep its temporary file here: " + system_reason(),
                   "free some space there, or check its permissions"};
}

off_t index_offset(std::uint64_t point) {
  return static_cast<off_t>(point * sizeof(RowIndex::Place));
}

}  // namespace

RowIndex::RowIndex() : file_{std::tmpfile(), std::fclose} {
  if (!file_) refuse_without_index();
}

void RowIndex::set(std::uint64_t point, Place place) {
  if (::pwrite(::fileno(file_.get()), &place, sizeof place, index_offset(point)) != sizeof place) {
    refuse_without_index();
  }
}

// Holes in the file read as zeros, and what lies past its end stays zero.
std::vector<RowIndex::Place> RowIndex::from(std::uint64_t point, std::size_t count) const {
  std::vector<Place> places(count);
  if (::pread(::fileno(file_.get()), places.data(), count * sizeof(Place), index_offset(point)) <
      0) {
    refuse_without_index();
  }
  return places;
}

}  // namespace astra::search::sweep
