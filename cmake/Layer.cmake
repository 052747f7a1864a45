add_library(eddyline_options INTERFACE)
target_include_directories(eddyline_options INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(eddyline_options INTERFACE fmt::fmt OpenMP::OpenMP_CXX)
# Contraction is off so that a cell rounds alike in tile interiors, halos and remainders.
target_compile_options(eddyline_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno>
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${EDDYLINE_WERROR}>>:-Werror>)

# The first target compiles the header, and the others reuse that.
function(eddyline_precompile target first)
  if(target STREQUAL first)
    target_precompile_headers(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp>)
  else()
    target_precompile_headers(${target} REUSE_FROM ${first})
  endif()
endfunction()

# Most of a file's compile time goes on the templates that its neighbours use too. So each folder's files are
# compiled in batches, and no two of them may declare the same private name. A file with options of its own, or
# with kernels for one instruction set, is compiled alone.
function(eddyline_batch target)
  if(NOT EDDYLINE_UNITY)
    return()
  endif()
  set(most_files 16)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  # GCC spends a tenth of a batch's time on collecting garbage, unless it may first take 1 GB. The code is the same.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    list(APPEND in_${folder} ${source})
    list(LENGTH in_${folder} count)
    math(EXPR batch "(${count} - 1) / ${most_files}")
    if(NOT source MATCHES "/kernels_[a-z0-9]+\\.cpp$|\\.cu$")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${batch})
    endif()
  endforeach()
endfunction()

# Tests run side by side, so no thread may spin while it waits. Compiled OpenCL programs stay in the build folder,
# and PoCL compiles each kernel once for every size of group.
function(eddyline_test name layer filter)
  add_test(NAME ${name} COMMAND test_${layer} --gtest_brief=1 --gtest_filter=${filter}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(cache ${PROJECT_BINARY_DIR}/cache)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "OMP_WAIT_POLICY=passive;XDG_CACHE_HOME=${cache};POCL_CACHE_DIR=${cache}/pocl;POCL_WORK_GROUP_SPECIALIZATION=0")
endfunction()

# eddyline_layer(NAME [COLD] [USES library...] [TEST_USES library...] [APART filter])
# Builds the sources below the present folder as eddyline_NAME, and those below tests/NAME as test_NAME. A folder
# that is called cuda or opencl is built only with that back end. The tests that APART names run in a process of their own.
# A COLD layer has no loop over the cells, so it is optimized less, and compiles sooner.
function(eddyline_layer name)
  cmake_parse_arguments(LAYER "COLD" "APART" "USES;TEST_USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
  list(FILTER sources EXCLUDE REGEX "^main\\.cpp$")
  if(NOT EDDYLINE_CUDA)
    list(FILTER sources EXCLUDE REGEX "(^|/)cuda/|\\.cu$")
  endif()
  if(NOT EDDYLINE_OPENCL)
    list(FILTER sources EXCLUDE REGEX "(^|/)opencl/")
  endif()
  if(sources)
    add_library(eddyline_${name} STATIC ${sources})
    target_link_libraries(eddyline_${name} PUBLIC eddyline_options ${LAYER_USES})
    eddyline_batch(eddyline_${name})
    if(LAYER_COLD)
      target_compile_options(eddyline_${name} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
    endif()
    eddyline_precompile(eddyline_${name} eddyline_system)
  else()
    add_library(eddyline_${name} INTERFACE)
    target_link_libraries(eddyline_${name} INTERFACE eddyline_options ${LAYER_USES})
  endif()

  file(GLOB_RECURSE tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.cpp)
  if(NOT EDDYLINE_CUDA)
    list(FILTER tests EXCLUDE REGEX "/tests/${name}/cuda/")
  endif()
  if(EDDYLINE_TESTS AND tests)
    add_executable(test_${name} ${tests})
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_options(test_${name} PRIVATE $<IF:$<STREQUAL:${name},backends>,-O1,-Og>)  # Only those do heavy sums.
    target_compile_definitions(test_${name} PRIVATE EDDYLINE_IS_TEST)
    eddyline_batch(test_${name})
    eddyline_precompile(test_${name} test_expression)
    target_link_libraries(test_${name} PRIVATE eddyline_${name} ${LAYER_TEST_USES} GTest::gmock_main)
    eddyline_test(${name} ${name} "*-${LAYER_APART}")
    if(LAYER_APART)
      eddyline_test(${name}_apart ${name} ${LAYER_APART})
    endif()
  endif()
endfunction()
