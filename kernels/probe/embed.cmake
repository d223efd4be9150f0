# Turns probe.ptx into two C strings in probe_text.c: the module, and how another declares it.
file(READ probe.ptx module)
string(REGEX MATCHALL "\\.visible \\.(func[^{;]*__tilestep_[^{;]*|global[^;]*)" declarations
       "${module}")
list(JOIN declarations ";\n" declarations)
string(REPLACE ".visible" ".extern" declarations "\n${declarations};\n")

file(WRITE probe_text.c "")
foreach(name module declarations)
  string(REPLACE "\"" "\\\"" text "${${name}}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  file(APPEND probe_text.c "const char ts_probe_${name}[] = \"${text}\";\n")
endforeach()
