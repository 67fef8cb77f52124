#pragma once

#include <string>

namespace astra {

/// A library that is loaded when it is first needed, so that commands which do not use it start
/// sooner. The library is never unloaded, as a Fortran runtime does not expect that.
class SharedLibrary {
 public:
  /// `title` is such as "the solver Clp". An InputError names the Debian `package` to install.
  SharedLibrary(const char* file, std::string title, std::string package);

  template <typename Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;
  /// Returns the result of dlopen or dlsym, and throws if it is null.
  void* loaded(void* address) const;

  std::string title_;
  std::string package_;
  void* handle_;
};

}  // namespace astra
