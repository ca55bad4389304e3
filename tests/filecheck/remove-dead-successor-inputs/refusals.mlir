// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'remove-dead-successor-inputs{remarks=true}' 2>&1 >%t.after | FileCheck %s
// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect | diff - %t.after

// Ops that are not inlined. The second RUN line checks that the IR is unchanged.

// An scf.execute_region stays if it is marked no_inline, or has several blocks.
// CHECK:       @regions: scf.execute_region #1: not inlined: it is marked no_inline
// CHECK:       @regions: scf.execute_region #2: not inlined: a region has several blocks
func.func @regions() {
  scf.execute_region no_inline {
    scf.yield
  }
  scf.execute_region {
    cf.br ^next
  ^next:
    scf.yield
  }
  scf.execute_region {
    "unknown.exit"() : () -> ()
  }
  return
}
