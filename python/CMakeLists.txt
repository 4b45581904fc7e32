# The package is pure Python, so one directory serves every version. It is the one that Debian's
# Python searches under /usr.
set(python_directory lib/python3/dist-packages)
install(DIRECTORY scatterblast DESTINATION ${python_directory} PATTERN __pycache__ EXCLUDE)

get_target_property(soversion sb_library SOVERSION)
file(RELATIVE_PATH library /${python_directory}/scatterblast
     /${CMAKE_INSTALL_LIBDIR}/libscatterblast.so.${soversion})
file(CREATE_LINK ${library} ${CMAKE_CURRENT_BINARY_DIR}/libscatterblast.so SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libscatterblast.so
        DESTINATION ${python_directory}/scatterblast)

# The prefix is known only at installation.
install(CODE "execute_process(COMMAND python3 \"${CMAKE_CURRENT_SOURCE_DIR}/register_package.py\"
                                      \"\${CMAKE_INSTALL_PREFIX}\" ${python_directory})")
