//! An operation is a row of a table: an opcode, typed operands, and what one lane computes from them.

use super::float::{HALF_INFINITY, half_from_f64, half_to_f64};
use super::wave::{LANES, Mode, Row};
use crate::sys::Cpu;

/// What the decoder must know of an operand: its width, how constants fit it, and where it is implied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Absent,
    Int16,
    Int32,
    Int64,
    Signed64,
    F16,
    F32,
    F64,
    /// Floats that are taken as they are, whatever the denormal mode. For 32 bits, `Int32` serves.
    Raw16,
    Raw64,
    /// SCC for a scalar instruction, and the lane's bit of a mask for a vector one.
    Condition,
    LaneNumber,
    Mode,
}

impl Kind {
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::Int64 | Self::Signed64 | Self::F64 | Self::Raw64)
    }

    pub const fn is_narrow(self) -> bool {
        matches!(self, Self::Int16 | Self::F16 | Self::Raw16)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn registers(self) -> usize {
        if matches!(self, Self::Absent) { 0 } else { 1 + self.is_wide() as usize }
    }

    /// In the operand's last register.
    pub const fn sign_bit(self) -> u32 {
        if self.is_narrow() { 1 << 15 } else { 1 << 31 }
    }
}

/// A lane's result, and its bit for SCC or a mask.
pub type Outcome = (u64, bool);

pub trait Operand {
    type Value;
    const KIND: Kind;
    fn read(bits: u64) -> Self::Value;
}

pub trait Product {
    type Value;
    const KIND: Kind;
    const HAS_FLAG: bool = false;
    fn write(value: Self::Value) -> Outcome;
}

/// Half precision. An `f64` holds every sum, product and fused result closely enough to be rounded just once.
pub struct Half;
pub struct Raw16;
pub struct Raw32;
pub struct Raw64;
pub struct Condition;
pub struct LaneNumber;
/// A scalar result that sets SCC when it is not zero.
pub struct NonZero<T>(T);

macro_rules! types {
    ($($type:ty as $value:ty, $kind:ident, $read:expr $(, $write:expr)?;)*) => {$(
        impl Operand for $type {
            type Value = $value;
            const KIND: Kind = Kind::$kind;
            #[inline(always)]
            fn read(bits: u64) -> $value {
                $read(bits)
            }
        }
        $(impl Product for $type {
            type Value = $value;
            const KIND: Kind = Kind::$kind;
            #[inline(always)]
            fn write(value: $value) -> Outcome {
                ($write(value), false)
            }
        })?
    )*};
}

types! {
    u16 as u16, Int16, |bits| bits as u16, u64::from;
    i16 as i16, Int16, |bits| bits as i16, |value| u64::from(value as u16);
    u32 as u32, Int32, |bits| bits as u32, u64::from;
    i32 as i32, Int32, |bits| bits as i32, |value| u64::from(value as u32);
    u64 as u64, Int64, u64::from, u64::from;
    i64 as i64, Signed64, u64::cast_signed, i64::cast_unsigned;
    Half as f64, F16, |bits| half_to_f64(bits as u16);
    f32 as f32, F32, |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64 as f64, F64, f64::from_bits, f64::to_bits;
    Raw16 as u32, Raw16, |bits| bits as u32;
    Raw32 as f32, Int32, |bits| f32::from_bits(bits as u32);
    Raw64 as f64, Raw64, f64::from_bits;
    Condition as bool, Condition, |bits| bits as u32 != 0;
    LaneNumber as u32, LaneNumber, |bits| bits as u32;
    Mode as Mode, Mode, |bits| Mode(bits as u32);
}

/// The flag goes to no register. It says that a finite value became infinite.
impl Product for Half {
    type Value = f64;
    const KIND: Kind = Kind::F16;
    #[inline(always)]
    fn write(value: f64) -> Outcome {
        let half = half_from_f64(value);
        (half.into(), value.is_finite() & (half & 0x7fff == HALF_INFINITY))
    }
}

impl Product for bool {
    type Value = bool;
    const KIND: Kind = Kind::Absent;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn write(flag: bool) -> Outcome {
        (0, flag)
    }
}

impl<T: Product> Product for (T, bool) {
    type Value = (T::Value, bool);
    const KIND: Kind = T::KIND;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn write((value, flag): Self::Value) -> Outcome {
        (T::write(value).0, flag)
    }
}

impl<T: Product> Product for NonZero<T> {
    type Value = T::Value;
    const KIND: Kind = T::KIND;
    const HAS_FLAG: bool = true;
    fn write(value: T::Value) -> Outcome {
        let (bits, _) = T::write(value);
        (bits, bits != 0)
    }
}

pub const MAX_SOURCES: usize = 4;

/// The low and the high register of each source.
pub type Inputs<'a> = [[&'a Row; 2]; MAX_SOURCES];

#[repr(align(64))]
pub struct Output {
    pub rows: [Row; 2],
    pub flags: [u8; LANES],
}

impl Output {
    pub const fn new() -> Self {
        Self { rows: [[0; LANES]; 2], flags: [0; LANES] }
    }

    /// The flags as a mask.
    #[inline(always)]
    pub fn mask(&self) -> u64 {
        // The product gathers the lowest bit of each of eight bytes in its top byte.
        let gather = |bytes: [u8; 8]| (u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let (eights, _) = self.flags.as_chunks();
        u64::from_le_bytes(core::array::from_fn(|index| gather(eights[index])))
    }
}

pub struct Operation {
    pub opcode: u32,
    #[cfg(test)]
    pub name: &'static str,
    pub sources: &'static [Kind],
    pub result: Kind,
    pub has_flag: bool,
    pub one_lane: fn([u64; MAX_SOURCES]) -> Outcome,
    /// The same as one loop that the compiler vectorises. It gives false on a processor that cannot run it.
    pub vectorised: Option<fn(&Inputs, &mut Output) -> bool>,
}

impl Operation {
    /// A minimum, a maximum or a median.
    pub fn chooses_a_float(&self) -> bool {
        matches!(
            self.opcode,
            0x10a | 0x10b | 0x12d | 0x12e | 0x282 | 0x283 | 0x1d0 | 0x1d3 | 0x1d6 | 0x1f4 | 0x1f7 | 0x1fa
        )
    }

    #[inline(always)]
    pub fn run(&self, inputs: &Inputs, output: &mut Output) {
        if !self.vectorised.is_some_and(|run| run(inputs, output)) {
            self.run_lane_by_lane(inputs, output);
        }
    }

    #[inline(never)]
    pub fn run_lane_by_lane(&self, inputs: &Inputs, output: &mut Output) {
        each_lane::<(u64, bool)>(inputs, output, self.one_lane);
    }
}

#[inline(always)]
fn each_lane<P: Product>(inputs: &Inputs, output: &mut Output, compute: impl Fn([u64; MAX_SOURCES]) -> Outcome) {
    let [a, b, c, d] = *inputs;
    for lane in 0..LANES {
        let (bits, flag) = compute([pair(a, lane), pair(b, lane), pair(c, lane), pair(d, lane)]);
        if P::KIND.registers() > 0 {
            output.rows[0][lane] = bits as u32;
        }
        if P::KIND.is_wide() {
            output.rows[1][lane] = (bits >> 32) as u32;
        }
        if P::HAS_FLAG {
            output.flags[lane] = flag.into();
        }
    }
}

#[inline(always)]
pub fn pair([low, high]: [&Row; 2], lane: usize) -> u64 {
    u64::from(low[lane]) | u64::from(high[lane]) << 32
}

#[inline(always)]
pub fn vectorise<P: Product>(
    inputs: &Inputs,
    output: &mut Output,
    compute: impl Fn(Cpu, [u64; MAX_SOURCES]) -> Outcome,
) -> bool {
    Cpu::with_vectors(
        inputs,
        output,
        #[inline(always)]
        |cpu, inputs, output| {
            each_lane::<P>(
                inputs,
                output,
                #[inline(always)]
                |bits| compute(cpu, bits),
            );
        },
    )
}

/// A table. It starts with `vectorised(cpu):` or, for rare operations that are not worth the code, `plain(cpu):`.
/// Its rows are `opcode mnemonic(operands) -> result = expression;`.
macro_rules! operations {
    (@plain $result:ty) => { None };
    (@vectorised $result:ty) => {
        Some(|inputs, output| $crate::isa::operation::vectorise::<$result>(inputs, output, compute))
    };
    ($speed:ident($cpu:pat): $($opcode:literal $name:ident($($operand:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {
        &[$({
            use $crate::isa::operation::{MAX_SOURCES, Operand, Operation, Outcome, Product};
            #[inline(always)]
            fn compute($cpu: $crate::sys::Cpu, [$($operand,)* ..]: [u64; MAX_SOURCES]) -> Outcome {
                $(let $operand = <$type as Operand>::read($operand);)*
                <$result as Product>::write($body)
            }
            Operation {
                opcode: $opcode,
                #[cfg(test)]
                name: stringify!($name),
                sources: &[$(<$type as Operand>::KIND),*],
                result: <$result as Product>::KIND,
                has_flag: <$result as Product>::HAS_FLAG,
                one_lane: |bits| compute($crate::sys::Cpu::ANY, bits),
                vectorised: operations!(@$speed $result),
            }
        }),*]
    };
}
