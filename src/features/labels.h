// Giving images the labels of a table.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/message.h"
#include "features/features.h"
#include "sources/joined_source.h"

namespace hmax {

struct LabelRequest {
  std::string table;   ///< If it is empty, images keep the labels that they have.
  std::string column;  ///< By default the one that is called label or the like, or the only one.
};

/// A label for each of `paths`; empty where the table has none. Rows are joined by name, or by
/// position if the table names no files. What finds no partner, on either side, draws a warning.
std::vector<std::string> labels_from(const LabelRequest& request,
                                     const std::vector<std::string>& paths, const Notify& warn);

/// Gives them to the images. Without a table, it warns if their own are "train" and the like.
void relabel(const LabelRequest& request, JoinedSource& images, const Notify& warn);

/// The same for the rows of feature files. By position, the table has a row for each image of the
/// run, refused or not, or for each row of the file.
void relabel(const LabelRequest& request, std::span<Features* const> files, const Notify& warn);

}  // namespace hmax
