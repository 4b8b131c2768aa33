#pragma once

namespace hmax {

/// The program's version, such as "1.0.0".
const char* version();

}  // namespace hmax
