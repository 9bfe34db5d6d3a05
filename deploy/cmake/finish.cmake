# The steps of tools/package that CMake has commands for.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${tree}/lib/cmake/Sunbook/SunbookConfigVersion.cmake VERSION ${version}
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
file(RPATH_SET FILE ${tree}/lib/sunbook/sunbook NEW_RPATH [[$ORIGIN:$ORIGIN/runtime]])
