#pragma once

#include <cfenv>

namespace atlas {

// Round to nearest and keep subnormals while this lives. Loading any library that was built with -ffast-math
// can switch a whole process to flushing them to zero, which would change our bits.
class StandardFloatMode {
 public:
  StandardFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardFloatMode() { std::fesetenv(&saved_); }
  StandardFloatMode(const StandardFloatMode&) = delete;

 private:
  std::fenv_t saved_;
};

}  // namespace atlas
