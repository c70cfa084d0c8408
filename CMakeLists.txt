# For FetchContent and add_subdirectory: builds the library with Cargo, and defines the targets of
# the installed package, meshbuf::meshbuf (shared) and meshbuf::static.
cmake_minimum_required(VERSION 3.16)
project(meshbuf LANGUAGES C)

set(MESHBUF_FEATURES "basis,draco,fbx,gltf,meshopt,optimize,tiff,webp"
  CACHE STRING "The Cargo features to build")
set(MESHBUF_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
find_program(MESHBUF_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
if(NOT MESHBUF_CARGO)
  message(FATAL_ERROR "Building meshbuf needs Rust (https://rustup.rs). A release archive does not.")
endif()

set(built "${MESHBUF_TARGET_DIR}/release")
if(WIN32)
  set(shared "${built}/meshbuf.dll")
  set(system_libraries ws2_32 userenv ntdll bcrypt dbghelp)
else()
  set(shared "${built}/libmeshbuf${CMAKE_SHARED_LIBRARY_SUFFIX}")
  set(system_libraries pthread ${CMAKE_DL_LIBS} m)
endif()
if(MSVC)
  set(static "${built}/meshbuf.lib")
  set(import "${built}/meshbuf.dll.lib")
else()
  set(static "${built}/libmeshbuf.a")
  set(import "${built}/libmeshbuf.dll.a")
endif()

# Cargo knows best what is out of date, so it always runs.
add_custom_target(meshbuf_cargo
  COMMAND "${MESHBUF_CARGO}" build --release --locked --lib --no-default-features
    "--features=${MESHBUF_FEATURES}" --target-dir "${MESHBUF_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS "${shared}" "${static}" "${import}"
  USES_TERMINAL VERBATIM)

add_library(meshbuf::meshbuf SHARED IMPORTED GLOBAL)
add_library(meshbuf::static STATIC IMPORTED GLOBAL)
set_target_properties(meshbuf::meshbuf meshbuf::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
set_target_properties(meshbuf::meshbuf PROPERTIES
  IMPORTED_LOCATION "${shared}" IMPORTED_IMPLIB "${import}")
set_target_properties(meshbuf::static PROPERTIES
  IMPORTED_LOCATION "${static}" INTERFACE_LINK_LIBRARIES "${system_libraries}")
add_dependencies(meshbuf::meshbuf meshbuf_cargo)
add_dependencies(meshbuf::static meshbuf_cargo)
