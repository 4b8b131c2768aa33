# Everything needed to build hmax without root. See docs/install.md.
name: hmax
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - pkg-config
  - pip
  - cli11
  - doctest
  - eigen
  - fast_float
  - ffmpeg
  - giflib
  - hdf5
  - libarchive
  - libhwy
  - libjpeg-turbo
  - liblzf
  - libopencv=4.*=headless*
  - libpng
  - libtiff
  - libutf8proc
  - libzip
  - nlohmann_json
  - tbb-devel
  - utfcpp
  - xxhash
  - zlib
