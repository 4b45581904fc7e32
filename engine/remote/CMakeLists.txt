sb_add_layer(sb_remote OBJECT USES sb_db
  SOURCES channel.c client.c handshake.c protocol.c request.c served_fragment.c server.c
          server_pool.c server_session.c socket.c token.c
  HEADERS channel.h client.h handshake.h protocol.h request.h served_fragment.h server.h
          server_options.h server_pool.h server_session.h socket.h token.h)

find_library(SODIUM_LIBRARY sodium REQUIRED)
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
target_link_libraries(sb_remote PUBLIC ${SODIUM_LIBRARY})
target_include_directories(sb_remote SYSTEM PUBLIC ${SODIUM_INCLUDE_DIR})
