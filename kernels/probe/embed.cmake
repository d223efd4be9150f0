# Turns probe.ptx, less its header, into a C string in probe_text.c.
file(READ probe.ptx text)
string(REGEX REPLACE "^.*\\.address_size 64" "" text "${text}")
string(REPLACE ".visible .func" ".func" text "${text}")
string(REPLACE "\"" "\\\"" text "${text}")
string(REPLACE "\n" "\\n\"\n\"" text "${text}")
file(WRITE probe_text.c "const char ts_probe_text[] = \"${text}\";\n")
