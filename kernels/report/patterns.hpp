// The patterns of --from, --through and --to, which unlike those of SDC can reach down the hierarchy.
#pragma once

#include "names/names.hpp"

namespace atlas {

// `*` and `?` match within one level, and `**` across any number of them. With `or_inside`, a name also
// matches if a block that it lies in does.
std::vector<int32_t> match_paths(NamesView names, std::string_view pattern, bool or_inside);

}  // namespace atlas
