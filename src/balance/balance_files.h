#pragma once

#include "balance/balance.h"
#include "draw/canvas.h"

namespace hmax {

/// How each measure is spread over the images of each label.
Png draw_balance(const BalanceReport& report);

/// As a list of images, with their labels.
void write_chosen(const BalanceReport& report, const Output& output);

}  // namespace hmax
