# Copies the libraries that `module` needs into the wheel, with the `solvers`, which it loads on demand.
# Those that every Linux has are omitted, as in the manylinux policy.
file(GET_RUNTIME_DEPENDENCIES MODULES ${module} LIBRARIES ${solvers}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/astra/lib)
file(MAKE_DIRECTORY ${folder})
foreach(library ${libraries} ${solvers})
  # A wheel holds no links, so each file takes the name by which it is asked for.
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} real)
  file(COPY_FILE ${real} ${folder}/${name})
endforeach()
foreach(solver ${solvers})
  cmake_path(GET solver FILENAME name)
  execute_process(COMMAND ${patchelf} --force-rpath --set-rpath $ORIGIN ${folder}/${name}
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
