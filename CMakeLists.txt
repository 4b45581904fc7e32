cmake_minimum_required(VERSION 4.4)
project(scatterblast VERSION 0.2.0 LANGUAGES C)

option(BUILD_TESTING "Build the tests and the microbenchmarks" ON)
set(SCATTERBLAST_MPI AUTO CACHE STRING "Link MPI: ON, OFF, or AUTO for ON if an MPI is installed")
set_property(CACHE SCATTERBLAST_MPI PROPERTY STRINGS AUTO ON OFF)

execute_process(COMMAND ${PROJECT_SOURCE_DIR}/packaging/check-toolchain ${CMAKE_COMMAND}
                        ${CMAKE_C_COMPILER} ${CMAKE_C_COMPILER_ARG1}
                COMMAND_ERROR_IS_FATAL ANY)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The executable and the shared library link the same objects. Hidden symbols cannot be interposed,
# so calls between them stay direct and can be inlined.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

# A fused multiply-add rounds differently, and results must not depend on the CPU.
add_compile_options(-Wall -Wextra -Wconversion -ffp-contract=off)
add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/Layers.cmake)
include(GNUInstallDirs)
enable_testing()

add_subdirectory(kernels)
if(SB_KERNEL_TESTS_ONLY) # set by the aarch64 preset
  add_subdirectory(tests/builds/aarch64)
  return()
endif()

find_package(OpenMP REQUIRED)
if(SCATTERBLAST_MPI STREQUAL "AUTO")
  find_package(MPI QUIET COMPONENTS C)
  if(NOT MPI_C_FOUND)
    message(NOTICE "No MPI was found: building without it. Searches will use the threads of one "
                   "process. To use several hosts, install an MPI and run CMake again.")
  endif()
elseif(SCATTERBLAST_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
endif()
set(SB_HAS_MPI ${MPI_C_FOUND} CACHE INTERNAL "Whether the executable links MPI")

add_subdirectory(engine)
add_executable(scatterblast engine/cli/main.c)
target_link_libraries(scatterblast PRIVATE sb_engine)
if(SB_HAS_MPI)
  add_subdirectory(mpi)
  target_link_libraries(scatterblast PRIVATE sb_mpi)
else()
  target_sources(scatterblast PRIVATE engine/cli/without_mpi.c)
endif()
add_subdirectory(library)
add_subdirectory(python)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
