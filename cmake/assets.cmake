# The web console and the FIX dictionary, which go into the program. `make` installs web/node_modules first.
set(assets ${PROJECT_BINARY_DIR}/assets)
file(GLOB console_sources CONFIGURE_DEPENDS web/console/*)
add_custom_command(
  OUTPUT ${assets}/console.js ${assets}/console.css
  COMMAND web/node_modules/@esbuild/linux-x64/bin/esbuild console=web/console/main.ts --bundle --minify --format=esm
          --log-level=warning --outdir=${assets}
  DEPENDS ${console_sources} web/package-lock.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

foreach(file ${assets}/console.js ${assets}/console.css ${PROJECT_SOURCE_DIR}/web/console/index.html
             ${PROJECT_SOURCE_DIR}/docs/fix44.xml)
  cmake_path(GET file FILENAME name)
  add_custom_command(
    OUTPUT ${assets}/${name}.inc
    COMMAND sh -c "od -An -v -tu1 \"$0\" | sed 's/[0-9][0-9]*/&,/g' >\"$1\"" ${file} ${assets}/${name}.inc
    DEPENDS ${file}
    VERBATIM)
  list(APPEND embedded ${assets}/${name}.inc)
endforeach()
add_custom_target(assets DEPENDS ${embedded})
add_dependencies(sunbook_gateway assets)
set_source_files_properties(src/gateway/assets.cpp PROPERTIES INCLUDE_DIRECTORIES ${assets} OBJECT_DEPENDS "${embedded}")
