# A package's files are for every user, whatever the umask of the one who made it.
execute_process(COMMAND chmod -R a+rX,go-w ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
