# Links to the command under the names of the tools that it stands in for. They have a folder of
# their own, so that they replace the system's only for those who put it on their PATH.
set(stand_ins ${CMAKE_INSTALL_LIBEXECDIR}/spoor)
file(RELATIVE_PATH way_to_command ${CMAKE_INSTALL_FULL_LIBEXECDIR}/spoor ${CMAKE_INSTALL_FULL_BINDIR}/spoor)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/spoor ${CMAKE_CURRENT_BINARY_DIR}/stand_ins)

foreach(tool addr2line llvm-symbolizer)
  file(CREATE_LINK ../../bin/spoor ${PROJECT_BINARY_DIR}/libexec/spoor/${tool} SYMBOLIC)
  file(CREATE_LINK ${way_to_command} ${CMAKE_CURRENT_BINARY_DIR}/stand_ins/${tool} SYMBOLIC)
endforeach()
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_ins/ DESTINATION ${stand_ins})
