# Libraries come from the locked toolchain alone, never from the host.
set(CMAKE_IGNORE_PREFIX_PATH /usr /usr/local /)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)  # hdr_histogram's package file assumes it
foreach(package CLI11 fmt GTest hdr_histogram hwy nlohmann_json prometheus-cpp spdlog tomlplusplus)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(OpenSSL 3.6 REQUIRED)
find_library(QUICKFIX_LIBRARY quickfix REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(BLST_LIBRARY blst REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)
find_library(SECP256K1_LIBRARY secp256k1 REQUIRED)
# LLVM ships the official BLAKE3 code. Only those objects of the archive are linked.
find_library(BLAKE3_LIBRARY libLLVMSupport.a REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/pfr.hpp REQUIRED)
