sb_add_layer(sb_mpi OBJECT USES sb_run
  SOURCES fault_tolerance.c launcher.c shared_file.c transport.c tree_broadcast.c wait.c
  HEADERS fault_tolerance.h shared_file.h transport.h tree_broadcast.h wait.h)
target_link_libraries(sb_mpi PUBLIC MPI::MPI_C)
