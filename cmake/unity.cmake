# A folder's files instantiate the same templates, so they are compiled in batches. Their private names must differ.
# Clang's analyzer looks into included sources only under this prefix.
function(sunbook_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12 UNITY_BUILD_RELOCATABLE ON
                                             UNITY_BUILD_FILENAME_PREFIX UnifiedSource)
  # GCC takes a source that is included for a header, where a private type would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
