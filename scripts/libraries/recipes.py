"""The one list of outside libraries, in the order in which they are built.

All are static, have only what hmax calls, and are under no licence stricter than the LGPL.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Library:
    name: str  # Of Debian's source package.
    options: str = (
        ""  # For "files", the name, sources, headers and flags; for "headers", their folder.
    )
    system: Literal["cmake", "meson", "files", "headers", "vpx", "ffmpeg"] = "cmake"
    folder: str = "."  # Where its build starts.


def off(prefix: str, names: str) -> str:
    return "".join(f" {prefix}{name}=OFF" for name in names.split())


LIBRARIES = [
    Library("eigen3", "BUILD_TESTING=OFF EIGEN_BUILD_DOC=OFF CMAKE_Fortran_COMPILER=NOTFOUND"),
    Library("cli11", off("CLI11_BUILD_", "TESTS EXAMPLES DOCS")),
    Library("nlohmann-json3", "JSON_BuildTests=OFF"),
    Library("fast-float"),
    Library("utfcpp", "source", "headers"),
    Library("utf8proc"),
    Library("xxhash", "XXHASH_BUILD_XXHSUM=OFF", folder="cmake_unofficial"),
    Library("highway", off("HWY_ENABLE_", "CONTRIB EXAMPLES TESTS")),
    Library(
        "onetbb",
        off("TBB", "_TEST _STRICT MALLOC_BUILD _ENABLE_IPO")
        + " TBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON",
    ),
    Library(
        "zlib",
        "z: adler32.c compress.c crc32.c deflate.c infback.c inffast.c inflate.c inftrees.c trees.c"
        " uncompr.c zutil.c gzclose.c gzlib.c gzread.c gzwrite.c zlib.h zconf.h -DHAVE_UNISTD_H",
        "files",
    ),
    Library(
        "bzip2",
        "bz2: blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c bzlib.h",
        "files",
    ),
    Library("liblzf", "lzf: lzf_c.c lzf_d.c lzf.h -UWIN32", "files"),
    Library(
        "giflib",
        "gif: dgif_lib.c gif_err.c gifalloc.c openbsd-reallocarray.c gif_lib.h",
        "files",
    ),
    Library("xz-utils", off("XZ_", "NLS DOC") + off("XZ_TOOL_", "XZ XZDEC LZMADEC LZMAINFO")),
    Library(
        "libzstd",
        off("ZSTD_", "BUILD_PROGRAMS BUILD_SHARED LEGACY_SUPPORT MULTITHREAD_SUPPORT"),
        folder="build/cmake",
    ),
    Library("libdeflate", off("LIBDEFLATE_BUILD_", "SHARED_LIB GZIP")),
    Library(
        "libaec",
        "sz: src/decode.c src/encode.c src/encode_accessors.c src/sz_compat.c src/vector.c"
        " include/libaec.h.in include/szlib.h -DHAVE_DECL___BUILTIN_CLZLL",
        "files",
    ),
    Library("lerc"),
    Library("libjpeg-turbo", "ENABLE_SHARED=OFF WITH_TURBOJPEG=OFF REQUIRE_SIMD=ON"),
    Library("libpng1.6", off("PNG_", "SHARED TESTS TOOLS FRAMEWORK")),
    Library(
        "libwebp",
        off(
            "WEBP_BUILD_", "ANIM_UTILS CWEBP DWEBP GIF2WEBP IMG2WEBP VWEBP WEBPINFO WEBPMUX EXTRAS"
        ),
    ),
    Library("tiff", "jbig=OFF CMath_HAVE_LIBC_POW=1" + off("tiff-", "tools tests contrib docs")),
    Library("openjpeg2", "BUILD_CODEC=OFF"),
    Library("imath"),
    Library("openexr", off("OPENEXR_", "BUILD_TOOLS INSTALL_EXAMPLES ENABLE_THREADING")),
    Library(
        "libzip",
        off("BUILD_", "TOOLS REGRESS OSSFUZZ EXAMPLES DOC")
        + off("ENABLE_", "COMMONCRYPTO GNUTLS MBEDTLS OPENSSL WINDOWS_CRYPTO"),
    ),
    Library(
        "libarchive",
        off("ENABLE_", "OPENSSL CNG LIBB2 LZ4 LIBXML2 EXPAT PCREPOSIX PCRE2POSIX ICONV ACL XATTR")
        + off("ENABLE_", "TAR CPIO CAT UNZIP TEST WERROR"),
    ),
    Library(
        "hdf5",
        off("HDF5_BUILD_", "TOOLS UTILS EXAMPLES HL_LIB")
        + " HDF5_ENABLE_NONSTANDARD_FEATURE_FLOAT16=OFF HDF5_ENABLE_ALL_WARNINGS=OFF"
        " CMAKE_C_FLAGS=-D_GNU_SOURCE"  # For MinGW's vasprintf.
        " H5_HAVE_FILTER_SZIP=1 H5_HAVE_SZLIB_H=1"  # It would look for libaec's CMake files.
        # What it would find by running a program: that the compiler converts long doubles rightly.
        " H5_LDOUBLE_TO_LONG_SPECIAL=0 H5_LONG_TO_LDOUBLE_SPECIAL=0 H5_DISABLE_SOME_LDOUBLE_CONV=0"
        " H5_LDOUBLE_TO_LLONG_ACCURATE=1 H5_LLONG_TO_LDOUBLE_CORRECT=1",
    ),
    Library(
        "opencv",
        "BUILD_LIST=core,imgproc,imgcodecs CPU_DISPATCH= OPENCV_DLLVERSION="
        + " OPENCV_IO_FORCE_OPENEXR=ON"
        + off(
            "BUILD_", "TESTS PERF_TESTS opencv_apps JAVA ZLIB WEBP OPENJPEG OPENEXR JPEG PNG TIFF"
        )
        + off(
            "WITH_", "1394 ADE AVIF CAROTENE DIRECTX DSHOW EIGEN FFMPEG FLATBUFFERS GSTREAMER GTK"
        )
        + off("WITH_", "IPP ITT JASPER JPEG LAPACK MSMF OBSENSOR OPENCL PROTOBUF PTHREADS_PF")
        + off("WITH_", "TIFF V4L VA VA_INTEL VTK WIN32UI")
        + " OPENCV_INCLUDE_INSTALL_PATH=include OPENCV_LIB_ARCHIVE_INSTALL_PATH=lib",
    ),
    Library("dav1d", "enable_tools=false enable_tests=false", "meson"),
    # FFmpeg's own decoders of VP8 and VP9 are faster, but lack WebM's transparency.
    Library("libvpx", system="vpx"),
    Library("ffmpeg", "zlib bzlib lzma libdav1d libvpx", "ffmpeg"),
]
