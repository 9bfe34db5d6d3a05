# The contracts' code goes into the program, and anvil beside it. `make` installs contracts/node_modules first.
set(foundry ${PROJECT_SOURCE_DIR}/contracts/node_modules/@foundry-rs)
set(forge ${foundry}/forge-linux-amd64/bin/forge)
file(CREATE_LINK ${foundry}/anvil-linux-amd64/bin/anvil ${PROJECT_BINARY_DIR}/anvil SYMBOLIC)

set(compiled ${PROJECT_BINARY_DIR}/contracts)
foreach(name Bridge TestFaucet TestToken)
  list(APPEND bytecode ${compiled}/${name}.inc)
  list(APPEND extractions COMMAND node -p
       "JSON.stringify(require('${compiled}/${name}.sol/${name}.json').bytecode.object.slice(2))" >
       ${compiled}/${name}.inc)
endforeach()
file(GLOB contract_sources CONFIGURE_DEPENDS contracts/src/*.sol)
add_custom_command(
  OUTPUT ${bytecode}
  COMMAND ${forge} build --quiet --skip test --out ${compiled} --cache-path ${compiled}/cache ${extractions}
  DEPENDS ${contract_sources} contracts/foundry.toml contracts/package-lock.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/contracts
  VERBATIM)
add_custom_target(contracts DEPENDS ${bytecode})
add_dependencies(sunbook_ethereum contracts)
set_source_files_properties(src/ethereum/deployment.cpp PROPERTIES INCLUDE_DIRECTORIES ${compiled} OBJECT_DEPENDS
                                                                   "${bytecode}")
