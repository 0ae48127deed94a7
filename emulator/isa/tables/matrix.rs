//! The shapes of the dense matrix instructions (MFMA). Each computes `D = A × B + C` for one or more square blocks.

use crate::protocol::Gpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F64,
    F32,
    /// A `float` whose lowest 13 bits are ignored.
    Xf32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    I8,
}

pub struct Shape {
    /// On gfx90a and on gfx942.
    opcodes: [Option<u32>; 2],
    /// A block of D has `side` rows and columns, and each of its elements sums `depth` products.
    pub side: usize,
    pub depth: usize,
    pub blocks: usize,
    /// Those of A and B. C and D hold `f64` for `F64`, `i32` for `I8`, and otherwise `f32`.
    pub formats: [Format; 2],
}

macro_rules! shapes {
    (@opcode -) => { None };
    (@opcode $opcode:literal) => { Some($opcode) };
    ($($gfx90a:tt $gfx942:tt $side:literal $depth:literal $blocks:literal $a:ident $b:ident;)*) => {
        &[$(Shape {
            opcodes: [shapes!(@opcode $gfx90a), shapes!(@opcode $gfx942)],
            side: $side,
            depth: $depth,
            blocks: $blocks,
            formats: [Format::$a, Format::$b],
        }),*]
    };
}

pub const SHAPES: &[Shape] = shapes! {
//  gfx90a gfx942 side depth blocks A     B
    0x6e   0x6e   16   4     1      F64   F64;
    0x6f   0x6f   4    4     4      F64   F64;

    0x40   0x40   32   1     2      F32   F32;
    0x41   0x41   16   1     4      F32   F32;
    0x42   0x42   4    1     16     F32   F32;
    0x44   0x44   32   2     1      F32   F32;
    0x45   0x45   16   4     1      F32   F32;
    -      0x3e   16   8     1      Xf32  Xf32;
    -      0x3f   32   4     1      Xf32  Xf32;

    0x48   0x48   32   4     2      F16   F16;
    0x49   0x49   16   4     4      F16   F16;
    0x4a   0x4a   4    4     16     F16   F16;
    0x4c   0x4c   32   8     1      F16   F16;
    0x4d   0x4d   16   16    1      F16   F16;

    0x63   0x5d   32   4     2      Bf16  Bf16;
    0x64   0x5e   16   4     4      Bf16  Bf16;
    0x65   0x5f   4    4     16     Bf16  Bf16;
    0x66   0x60   32   8     1      Bf16  Bf16;
    0x67   0x61   16   16    1      Bf16  Bf16;
    0x68   -      32   2     2      Bf16  Bf16;
    0x69   -      16   2     4      Bf16  Bf16;
    0x6b   -      4    2     16     Bf16  Bf16;
    0x6c   -      32   4     1      Bf16  Bf16;
    0x6d   -      16   8     1      Bf16  Bf16;

    0x50   0x50   32   4     2      I8    I8;
    0x51   0x51   16   4     4      I8    I8;
    0x52   0x52   4    4     16     I8    I8;
    0x54   -      32   8     1      I8    I8;
    0x55   -      16   16    1      I8    I8;
    -      0x56   32   16    1      I8    I8;
    -      0x57   16   32    1      I8    I8;

    -      0x70   16   32    1      Bf8   Bf8;
    -      0x71   16   32    1      Bf8   Fp8;
    -      0x72   16   32    1      Fp8   Bf8;
    -      0x73   16   32    1      Fp8   Fp8;
    -      0x74   32   16    1      Bf8   Bf8;
    -      0x75   32   16    1      Bf8   Fp8;
    -      0x76   32   16    1      Fp8   Bf8;
    -      0x77   32   16    1      Fp8   Fp8;
};

impl Shape {
    pub fn opcode(&self, gpu: Gpu) -> Option<u32> {
        self.opcodes[usize::from(gpu == Gpu::Gfx942)]
    }
}
