# The contracts' code goes into the program, and anvil beside it. `make` installs contracts/node_modules first.
set(foundry ${PROJECT_SOURCE_DIR}/contracts/node_modules/@foundry-rs)
set(forge ${foundry}/forge-linux-amd64/bin/forge)
file(CREATE_LINK ${foundry}/anvil-linux-amd64/bin/anvil ${PROJECT_BINARY_DIR}/anvil SYMBOLIC)

set(compiled ${PROJECT_BINARY_DIR}/contracts)
set(bytecode ${compiled}/Bridge.inc ${compiled}/TestToken.inc)
file(GLOB contract_sources CONFIGURE_DEPENDS contracts/src/*.sol)
add_custom_command(
  OUTPUT ${bytecode}
  COMMAND ${forge} build --quiet --skip test --out ${compiled} --cache-path ${compiled}/cache
  COMMAND node -p "JSON.stringify(require('${compiled}/Bridge.sol/Bridge.json').bytecode.object.slice(2))"
          > ${compiled}/Bridge.inc
  COMMAND node -p "JSON.stringify(require('${compiled}/TestToken.sol/TestToken.json').bytecode.object.slice(2))"
          > ${compiled}/TestToken.inc
  DEPENDS ${contract_sources} contracts/foundry.toml contracts/package-lock.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/contracts
  VERBATIM)
add_custom_target(contracts DEPENDS ${bytecode})
add_dependencies(sunbook_ethereum contracts)
set_source_files_properties(src/ethereum/deployment.cpp PROPERTIES INCLUDE_DIRECTORIES ${compiled} OBJECT_DEPENDS
                                                                   "${bytecode}")
