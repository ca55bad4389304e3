// The two results differ in the sign of a zero, and must not be merged.
// EXPECT: -inf
// PIPELINE: remove-dead-successor-inputs
func.func @f(%c: i1) -> (vector<2xf32>, vector<2xf32>) {
  %a = arith.constant dense<[0.0, 0.0]> : vector<2xf32>
  %b = arith.constant dense<[0.0, -0.0]> : vector<2xf32>
  %o = arith.constant dense<1.0> : vector<2xf32>
  %r:2 = scf.if %c -> (vector<2xf32>, vector<2xf32>) {
    scf.yield %a, %b : vector<2xf32>, vector<2xf32>
  } else {
    scf.yield %o, %o : vector<2xf32>, vector<2xf32>
  }
  return %r#0, %r#1 : vector<2xf32>, vector<2xf32>
}
func.func @main() {
  %t = arith.constant true
  %r:2 = func.call @f(%t) : (i1) -> (vector<2xf32>, vector<2xf32>)
  %one = arith.constant 1.0 : f32
  %x = vector.extract %r#1[1] : f32 from vector<2xf32>
  %q = arith.divf %one, %x : f32
  vector.print %q : f32
  return
}
