#!/usr/bin/env bash
# Builds the system's own releases of FFmpeg and OpenCV again, with only what hmax calls. As
# packaged, they need some 190 libraries, of which several are under the GPL.
# Usage: build_media_libraries.sh FOLDER   Installs them in FOLDER/prefix.
set -euo pipefail
mkdir -p "$1"
cd "$1"
prefix=$PWD/prefix

# Unpacks a package's source as SOURCE/. Lists of its own spare apt the need for root.
fetch_source() {
  local source=$1 package=$2
  local apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache"
    -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-)
  [[ ! -d $source ]] || return 0
  mkdir -p lists/partial cache
  apt-cache madison "$package" | awk '{ sub("/", " ", $6); print "deb-src", $5, $6 }' |
    sort -u >sources.list
  "${apt[@]}" update
  "${apt[@]}" source --download-only "$source"
  dpkg-source --no-copy --extract "$source"_*.dsc "$source" >/dev/null
}

build_ffmpeg() (
  cd ffmpeg
  ./configure --prefix="$prefix" --enable-shared --disable-{static,debug,doc,programs,autodetect} \
    --disable-{avdevice,avfilter,network,encoders,muxers,protocols,hwaccels} \
    --enable-{protocol=file,zlib,libdav1d} --extra-cflags=-w >/dev/null
  make --silent --jobs "$(nproc)" install >/dev/null
)

build_opencv() {
  cmake -S opencv -B opencv-build -G Ninja \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DBUILD_LIST=core,imgproc,imgcodecs -DCPU_DISPATCH= \
    -DBUILD_{TESTS,PERF_TESTS,opencv_apps,JAVA}=OFF -DOPENCV_IO_FORCE_OPENEXR=ON \
    -DWITH_{1394,ADE,EIGEN,FFMPEG,GDAL,GDCM,GSTREAMER,GTK,IPP,ITT,JASPER,LAPACK,OBSENSOR}=OFF \
    -DWITH_{OPENCL,PROTOBUF,PTHREADS_PF,QUIRC,V4L,VA,VA_INTEL,VTK,AVIF}=OFF >opencv-settings.txt
  cmake --build opencv-build --target install
}

[[ ! -f $prefix/finished ]] || exit 0
fetch_source ffmpeg libavformat-dev
fetch_source opencv libopencv-imgcodecs-dev
build_ffmpeg
build_opencv
touch "$prefix/finished"
