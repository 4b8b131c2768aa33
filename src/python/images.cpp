// Files and arrays as sources of images.
#include "features/labels.h"
#include "image/stack_layout.h"
#include "python/bindings.h"
#include "sources/memory_images.h"
#include "sources/open_images.h"

namespace hmax::python {
namespace {

NumberType number_type_of(const Stack& stack) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(stack.dtype().code);
  const char kind = code == Float  ? 'f'
                    : code == UInt ? 'u'
                    : code == Int  ? 'i'
                    : code == Bool ? 'b'
                                   : '?';
  const NumberType type{kind, stack.dtype().bits / 8};
  if (!type.is_known()) throw ImageError("pixels are integers, or floats of at most 64 bits");
  return type;
}

/// It is [N, H, W, C] or [N, C, H, W]. Throws ImageError if the images are too large.
ImageLayout layout_of(const Stack& stack) {
  const Shape shape(stack.shape_ptr(), stack.shape_ptr() + stack.ndim());
  const NumberType type = number_type_of(stack);
  return ImageLayout::of(shape, find_axes(shape, StackOrder::images_first, ""), type, type);
}

Images borrow_stacks(std::vector<Stack> stacks, std::int64_t first_number) {
  auto source = std::make_unique<MemoryImages>(first_number);
  for (const Stack& stack : stacks) {
    try {
      source->add(stack.data(), static_cast<std::int64_t>(stack.shape(0)), layout_of(stack));
    } catch (const ImageError& error) {
      throw ImageError(text(source->name(source->count()), ": ", error.what()));
    }
  }
  return {std::move(source), {}, std::move(stacks)};
}

Names of_each(const ImageSource& source, std::string (ImageSource::*get)(std::int64_t) const) {
  Names all(source.count());
  for (std::int64_t i = 0; i < source.count(); ++i) all[i] = (source.*get)(i);
  return all;
}

std::string axes_of(const std::string& given) try {
  return given.empty() ? given : parse_axes(given);
} catch (const UsageError& error) {
  throw UsageError(text(option_name("axes"), ": ", error.what()));
}

std::optional<double> fps_of(const std::optional<std::string>& given) try {
  return given ? std::optional(parse_fps(*given)) : std::nullopt;
} catch (const UsageError& error) {
  throw UsageError(text(option_name("fps"), ": ", error.what()));
}

}  // namespace

void bind_images(nb::module_& module) {
  module.def("find_axes", [](const Shape& shape, const std::string& given) {
    return find_axes(shape, StackOrder::images_first, axes_of(given));
  });
  nb::class_<InputRequest>(module, "Files")
      .def("__init__",
           [](InputRequest* self, const Names& inputs, const Names& lists,
              const std::string& dataset, const std::string& axes, bool all_frames,
              const std::optional<std::string>& fps, std::optional<double> average) {
             new (self) InputRequest{inputs,
                                     lists,
                                     {dataset, axes_of(axes)},
                                     all_frames ? Frames::all : Frames::first,
                                     {fps_of(fps), checked("average", average, kAverageLimits)}};
           })
      .def("open", [](const InputRequest& self) {
        return start([self](Observer& observer) {
          return Images{open_images(self, observer), self};
        });
      });

  nb::class_<Images>(module, "Images")
      .def("count", [](const Images& self) { return self.source->count(); })
      .def("names", [](const Images& self) { return of_each(*self.source, &ImageSource::name); })
      .def("labels", [](const Images& self) { return of_each(*self.source, &ImageSource::label); });
  module.attr("ARRAY_PREFIX") = kArrayPrefix;
  module.def("borrow_stacks", &borrow_stacks, nb::arg().noconvert(), nb::arg());

  module.def("doubt_about_labels", [](const Names& labels) -> std::optional<std::string> {
    const std::optional<std::string> doubt = doubt_about_labels(labels);
    return doubt ? std::optional(spell_as_keywords(*doubt)) : std::nullopt;
  });
  module.def("labels_from",
             [](const std::string& table, const std::string& column, const Names& names) {
               return start([=](Observer& observer) {
                 return labels_from({table, column}, names, observer.warnings());
               });
             });
}

}  // namespace hmax::python
