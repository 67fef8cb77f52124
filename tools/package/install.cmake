# What "cmake --install" copies, and the Debian package of it that "cpack" makes. Presets and
# measured tables are built into the program, so it needs none of the other files.
include(GNUInstallDirs)
install(TARGETS astra)
install(FILES ${PROJECT_BINARY_DIR}/astra.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/astra.bash RENAME astra
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(FILES validation/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/validation)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The astra maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "It says how long a training job takes on a cluster, why, and what would be
better. It reads models by name, Chakra traces and ASTRA-sim's files.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The solvers are loaded only when they are needed, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "coinor-libipopt1v5, coinor-libclp1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
include(CPack)
