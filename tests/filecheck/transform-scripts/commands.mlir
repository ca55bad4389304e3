// Unmodified xdsl-opt runs a script that is in generic form. The script is on the SCRIPT lines.
// RUN: sed -n 's|^// SCRIPT: ||p' %s >%t.script
// RUN: cat %s %t.script | xdsl-opt --allow-unregistered-dialect -p loop-transform-interpreter | FileCheck %s

// An error in a separate script file points into that file, and no output file is written.
// RUN: rm -f %t.out
// RUN: not loopxform-opt %s -o %t.out -p 'unroll,loop-transform-interpreter{script="%t.script"}' 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not test -e %t.out

// SCRIPT: "transform.named_sequence"() <{sym_name = "__transform_main", function_type = (!transform.any_op) -> ()}> ({
// SCRIPT: ^bb0(%root: !transform.any_op):
// SCRIPT:   %all = "transform.structured.match"(%root) <{ops = ["affine.for"]}> : (!transform.any_op) -> !transform.any_op
// SCRIPT:   %loop = "transform.split_handle"(%all) <{pass_through_empty_handle = false, fail_on_payload_too_small = true}> : (!transform.any_op) -> !transform.any_op
// SCRIPT:   "transform.loop.unroll"(%loop) <{factor = 2}> : (!transform.any_op) -> ()
// SCRIPT:   "transform.yield"() : () -> ()
// SCRIPT: }) : () -> ()

// CHECK-LABEL: func.func @f(
// CHECK-NEXT:  affine.for %[[I:.*]] = 0 to 4 step 2 {
// CHECK-NEXT:    "test.op"(%[[I]])
// CHECK-NEXT:    %[[I1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%[[I]])
// CHECK-NEXT:    "test.op"(%[[I1]])
// CHECK-NEXT:  }
// ERROR: {{^[^ ]*}}.script:4:3: error: transform.split_handle: it has 1 result, but its handle points to 0 ops
func.func @f() {
  affine.for %i = 0 to 4 {
    "test.op"(%i) : (index) -> ()
  }
  func.return
}
