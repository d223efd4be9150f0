# Turns NAME.ptx into two C strings in NAME_text.c: the module, and how another declares it.
file(READ ${NAME}.ptx module)
string(REGEX MATCHALL "\\.visible \\.(func[^{;]*__tilestep_[^{;]*|global[^;]*|const[^;]*)"
       declarations "${module}")
list(JOIN declarations ";\n" declarations)
string(REPLACE ".visible" ".extern" declarations "\n${declarations};\n")

file(WRITE ${NAME}_text.c "")
foreach(part module declarations)
  string(REPLACE "\"" "\\\"" text "${${part}}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  file(APPEND ${NAME}_text.c "const char ts_${NAME}_${part}[] = \"${text}\";\n")
endforeach()
