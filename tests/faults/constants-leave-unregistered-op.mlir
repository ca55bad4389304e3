// New constants must stay inside an unregistered op, which may be isolated from above.
// PIPELINE: affine-to-scf
"spirv.func"() <{function_control = #spirv.function_control<None>, function_type = () -> (), sym_name = "f"}> ({
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
    }
  }
  "spirv.Return"() : () -> ()
}) : () -> ()
