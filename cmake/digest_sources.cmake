# Writes the header OUTPUT, which defines SHOAL_BUILD from VERSION and the content of SOURCES.
foreach(source ${SOURCES})
  file(SHA1 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA1 digest "${digests}")
file(WRITE ${OUTPUT} "#define SHOAL_BUILD \"${VERSION}-${digest}\"\n")
