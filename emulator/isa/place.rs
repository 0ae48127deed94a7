//! Where an operand comes from: a register, or a constant that the instruction names or carries.

use super::float::half_from_f64;
use super::operation::Kind;
use super::wave::{VCC, Wave};
use crate::memory::{PRIVATE_APERTURE, Reach, SHARED_APERTURE};
use crate::protocol::Gpu;
use crate::stop::Result;

pub const LITERAL: u32 = 255;
/// In an operand's nine bits, the number of v0.
pub const FIRST_VECTOR: u32 = 256;
const INLINE_FLOATS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

/// An operand that is the same in every lane.
#[derive(Clone, Copy)]
pub enum Uniform {
    Register(usize),
    Constant(u64),
    Scc,
    VccIsZero,
    ExecIsZero,
    Mode,
}

impl Wave {
    /// An operation that wants 32 bits ignores the high half.
    #[inline(always)]
    pub fn uniform(&self, operand: Uniform) -> u64 {
        match operand {
            Uniform::Register(register) => self.pair(register % 128),
            Uniform::Constant(value) => value,
            Uniform::Mode => self.mode.bits().into(),
            Uniform::Scc => self.scc.into(),
            Uniform::VccIsZero => (self.pair(VCC) == 0).into(),
            Uniform::ExecIsZero => (self.exec() == 0).into(),
        }
    }
}

/// Reads the words of one instruction.
pub struct Decoder<'a> {
    pub gpu: Gpu,
    /// The address of the next word.
    pub pc: u64,
    reach: &'a mut Reach,
    literal: Option<u32>,
}

impl<'a> Decoder<'a> {
    pub fn new(gpu: Gpu, pc: u64, reach: &'a mut Reach) -> Self {
        Self { gpu, pc, reach, literal: None }
    }

    pub fn word(&mut self) -> Result<u32> {
        let mut word = [0];
        self.reach.read_words(self.pc, &mut word)?;
        self.pc += 4;
        Ok(word[0])
    }

    pub fn uniform(&mut self, code: u32, kind: Kind) -> Result<Uniform> {
        Ok(Uniform::Constant(match code {
            0..128 => return Ok(Uniform::Register(code as usize)),
            251 => return Ok(Uniform::VccIsZero),
            252 => return Ok(Uniform::ExecIsZero),
            253 => return Ok(Uniform::Scc),
            128..=192 => u64::from(code - 128),
            193..=208 => u64::from(code - 192).wrapping_neg(),
            235 => SHARED_APERTURE,
            236 => SHARED_APERTURE + u64::from(u32::MAX),
            237 => PRIVATE_APERTURE,
            238 => PRIVATE_APERTURE + u64::from(u32::MAX),
            240..=248 => inline_float(INLINE_FLOATS[code as usize - 240], kind),
            LITERAL => self.literal(kind)?,
            _ => return Err(unsupported!("operand {code}")),
        }))
    }

    /// Two operands may share the word.
    fn literal(&mut self, kind: Kind) -> Result<u64> {
        let word = match self.literal {
            Some(word) => word,
            None => self.word()?,
        };
        self.literal = Some(word);
        Ok(match kind {
            Kind::F64 | Kind::Raw64 => u64::from(word) << 32,
            Kind::Signed64 => word as i32 as u64,
            _ => word.into(),
        })
    }
}

fn inline_float(value: f64, kind: Kind) -> u64 {
    match kind {
        Kind::F16 | Kind::Raw16 => half_from_f64(value).into(),
        _ if kind.is_wide() => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}
