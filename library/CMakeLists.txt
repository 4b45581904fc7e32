# The public header, and the messages between the shared library and its child process.
sb_add_layer(sb_library_protocol OBJECT USES sb_base
  SOURCES protocol.c
  HEADERS protocol.h scatterblast.h)

# Relative to the directory of the shared library, in a build as in an installation. The version
# keeps a library from starting the executable of another release, whose messages may differ.
set(child_directory scatterblast-${PROJECT_VERSION})
add_subdirectory(service)
add_subdirectory(client)
