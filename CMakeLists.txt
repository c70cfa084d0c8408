# For FetchContent and add_subdirectory: builds the library with Cargo, and defines the targets of
# the installed package, meshbuf::meshbuf (shared) and meshbuf::static.
cmake_minimum_required(VERSION 3.16)
project(meshbuf LANGUAGES C)

include(packaging/rust_target.cmake)

# A cache entry would replace the value that a parent project has set.
if(NOT DEFINED MESHBUF_FEATURES)
  set(MESHBUF_FEATURES "library" CACHE STRING "The Cargo features to build")
endif()
if(NOT DEFINED MESHBUF_RUST_TARGET)
  set(MESHBUF_RUST_TARGET "" CACHE STRING "Rust's name for the target; by default, the toolchain's")
endif()
if(NOT DEFINED MESHBUF_TARGET_DIR)
  set(MESHBUF_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
endif()
find_program(MESHBUF_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT MESHBUF_CARGO)
  message(FATAL_ERROR "Building meshbuf needs Rust (https://rustup.rs). A release archive does not.")
endif()

set(target "${MESHBUF_RUST_TARGET}")
if(NOT target)
  meshbuf_rust_target(target)
endif()

# These may be set in the project that adds this one.
foreach(name environment shared soname system_libraries)
  set(${name} "")
endforeach()

set(arguments build)
if(EMSCRIPTEN)
  # Emscripten has only the static library.
  set(arguments rustc --crate-type staticlib)
endif()
if(target)
  list(APPEND arguments --target ${target})
  meshbuf_cargo_environment(environment ${target})
  set(built "${MESHBUF_TARGET_DIR}/${target}/release")
else()
  set(built "${MESHBUF_TARGET_DIR}/release")
endif()

# The soname is the one that build.rs gives the library.
if(WIN32)
  set(shared "${built}/meshbuf.dll")
  set(system_libraries ws2_32 userenv ntdll bcrypt dbghelp)
elseif(APPLE)
  set(shared "${built}/libmeshbuf.dylib")
  set(soname "@rpath/libmeshbuf.dylib")
elseif(ANDROID)
  set(shared "${built}/libmeshbuf.so")
  set(soname libmeshbuf.so)
  set(system_libraries dl m)
elseif(EMSCRIPTEN)
  set(system_libraries -fwasm-exceptions)
else()
  set(shared "${built}/libmeshbuf.so")
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set(soname libmeshbuf.so.1)
  endif()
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
  COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${MESHBUF_CARGO}" ${arguments} --release --locked
    --lib --no-default-features "--features=${MESHBUF_FEATURES}" --target-dir "${MESHBUF_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  BYPRODUCTS ${shared} "${static}" "${import}"
  USES_TERMINAL VERBATIM)

add_library(meshbuf::static STATIC IMPORTED GLOBAL)
add_dependencies(meshbuf::static meshbuf_cargo)
set_target_properties(meshbuf::static PROPERTIES
  IMPORTED_LOCATION "${static}"
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include"
  INTERFACE_LINK_LIBRARIES "${system_libraries}")

if(NOT EMSCRIPTEN)
  add_library(meshbuf::meshbuf SHARED IMPORTED GLOBAL)
  add_dependencies(meshbuf::meshbuf meshbuf_cargo)
  set_target_properties(meshbuf::meshbuf PROPERTIES
    IMPORTED_LOCATION "${shared}"
    IMPORTED_IMPLIB "${import}"
    IMPORTED_SONAME "${soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")
endif()
