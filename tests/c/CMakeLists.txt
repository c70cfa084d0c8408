# The C tests that need no GL, for any platform and compiler. Build them, and run `ctest`.
cmake_minimum_required(VERSION 3.21)
project(meshbuf_c_tests LANGUAGES C)
enable_testing()

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
add_subdirectory("${root}" meshbuf)

set(CMAKE_C_STANDARD 99)
if(MSVC)
  add_compile_options(/W3 /WX /utf-8 /D_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall -Wextra -Werror -pedantic)
endif()

set(models c-examples/assets/lighthouse.obj c-examples/assets/robot.iqm c-examples/assets/walker.mm3d
  tests/golden/everything.glb tests/golden/shapes.fbx tests/golden/flap.mbuf)

foreach(library meshbuf static)
  add_executable(portable_${library} portable.c)
  target_link_libraries(portable_${library} PRIVATE meshbuf::${library})
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/saved_${library}")
  add_test(NAME portable_${library} WORKING_DIRECTORY "${root}"
    COMMAND portable_${library} "${CMAKE_CURRENT_BINARY_DIR}/saved_${library}" ${models})
endforeach()

add_executable(data_only "${root}/c-examples/data_only.c")
target_link_libraries(data_only PRIVATE meshbuf::static)
add_test(NAME data_only WORKING_DIRECTORY "${root}" COMMAND data_only c-examples/assets/lighthouse.obj)

# Windows looks for a DLL beside the program.
if(WIN32)
  add_custom_command(TARGET portable_meshbuf POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" -E copy
    $<TARGET_FILE:meshbuf::meshbuf> $<TARGET_FILE_DIR:portable_meshbuf>)
endif()

install(TARGETS portable_meshbuf)
install(IMPORTED_RUNTIME_ARTIFACTS meshbuf::meshbuf)
