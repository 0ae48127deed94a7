//! What a dispatch packet and the kernel's descriptor ask for: the shape of the grid, and each wave's first registers.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::array;

use crate::isa::{BUFFER_PER_LANE_BIT, EXEC, Mode, Wave};
use crate::memory::{LANES, Memory, Row, double};
use crate::protocol::Settings;
use crate::sanitize::Who;
use crate::stop::Result;
use crate::{field, flag};

const MAX_GROUP_SIZE: u64 = 1024;
pub const MAX_SHARED_BYTES: u32 = 64 << 10;
const MAX_PRIVATE_BYTES: u32 = 256 << 10;
/// Bits of the descriptor's second resource word.
const GROUP_ID_X_BIT: u32 = 7;
const GROUP_INFO_BIT: u32 = 10;
/// A kernel whose arguments are preloaded starts with this much code for firmware that does not do it.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;

pub type Point = [u32; 3];

/// A packet's request. The last five are addresses, but for `id`.
pub struct Dispatch {
    pub group_size: Point,
    pub grid_size: Point,
    pub private_bytes: u32,
    pub shared_bytes: u32,
    pub kernel: u64,
    pub arguments: u64,
    pub packet: u64,
    pub queue: u64,
    pub id: u64,
}

pub struct Launch {
    pub group_count: u64,
    pub shared_bytes: u32,
    pub instruction_limit: u64,
    pub vector_registers: u32,
    group_size: Point,
    grid_size: Point,
    private_bytes: u32,
    entry: u64,
    mode: Mode,
    resources: u32,
    user_registers: Vec<u32>,
    /// v0 of each wave of a whole workgroup.
    thread_ids: Vec<Row>,
}

impl Launch {
    pub fn new(dispatch: &Dispatch, settings: &Settings, memory: &Memory) -> Result<Self> {
        let Dispatch { group_size, grid_size, private_bytes, shared_bytes, kernel, .. } = *dispatch;
        let descriptor: [u32; 16] = memory.words(kernel)?;
        let (modes, resources, properties) = (descriptor[12], descriptor[13], descriptor[14]);
        if flag(resources, GROUP_INFO_BIT) {
            return Err(unsupported!("the workgroup information register"));
        }
        if !(1..=MAX_GROUP_SIZE).contains(&volume(group_size)) {
            return Err(fault!("the launch has blocks of size {group_size:?}"));
        }
        if shared_bytes > MAX_SHARED_BYTES || private_bytes > MAX_PRIVATE_BYTES {
            return Err(fault!(
                "the launch wants {shared_bytes} bytes of shared memory and {private_bytes} of private"
            ));
        }

        let mut user_registers = requested_registers(dispatch, properties);
        let mut entry = kernel.wrapping_add(double(&descriptor, 4));
        if let count @ 1.. = field(properties, 16, 7) {
            for word in (field(properties, 23, 9)..).take(count as usize) {
                user_registers.extend(memory.words::<1>(dispatch.arguments + 4 * u64::from(word))?);
            }
            entry += PRELOAD_PROLOGUE_BYTES;
        }
        user_registers.resize(field(resources, 1, 5) as usize, 0);

        let mut launch = Self {
            group_count: 0,
            shared_bytes,
            instruction_limit: settings.instruction_limit,
            group_size,
            grid_size,
            private_bytes,
            entry,
            mode: first_mode(modes)?,
            vector_registers: 8 * (field(modes, 0, 6) + 1),
            resources,
            user_registers,
            thread_ids: Vec::new(),
        };
        launch.group_count = volume(launch.groups());
        launch.thread_ids =
            (0..launch.waves_in_a_group()).map(|wave| launch.pack_thread_ids(group_size, wave)).collect();
        Ok(launch)
    }

    fn groups(&self) -> Point {
        array::from_fn(|axis| self.grid_size[axis].div_ceil(self.group_size[axis]))
    }

    pub fn waves_in_a_group(&self) -> usize {
        waves_in(self.group_size)
    }

    /// A workgroup's id, and its size. The last along an axis may be cut short.
    pub fn group(&self, number: u64) -> (Point, Point) {
        let id = point(number, self.groups());
        (id, array::from_fn(|axis| self.group_size[axis].min(self.grid_size[axis] - id[axis] * self.group_size[axis])))
    }

    /// In HIP's terms.
    pub fn name(&self, who: Who) -> String {
        let (id, size) = self.group(who.block);
        let spell = |[x, y, z]: Point| format!("({x}, {y}, {z})");
        format!("block {}, thread {}", spell(id), spell(point(who.thread as u64, size)))
    }

    /// Makes `wave` the one with this `index` in a workgroup.
    pub fn start(&self, wave: &mut Wave, id: Point, size: Point, index: usize) {
        let group_ids = (GROUP_ID_X_BIT..).zip(id).filter(|&(bit, _)| flag(self.resources, bit)).map(|(_, id)| id);
        let (user, system) = wave.scalars.split_at_mut(self.user_registers.len());
        user.copy_from_slice(&self.user_registers);
        // After the ids comes the offset of the wave's private memory, which here has addresses of its own.
        for (register, value) in system.iter_mut().zip(group_ids.chain([0])) {
            *register = value;
        }
        wave.vectors[0] =
            if size == self.group_size { self.thread_ids[index] } else { self.pack_thread_ids(size, index) };
        let threads = LANES.min(volume(size) as usize - index * LANES);
        wave.set_pair(EXEC, u64::MAX >> (LANES - threads));
        wave.private.make_private(self.private_bytes);
        (wave.pc, wave.mode, wave.is_indexing, wave.culprit) = (self.entry, self.mode, false, None);
        wave.hardware_id = None;
    }

    /// The compiler counts on zeros for the axes that it did not ask for.
    fn pack_thread_ids(&self, size: Point, wave: usize) -> Row {
        let wanted = u32::MAX >> (22 - 10 * field(self.resources, 11, 2).min(2));
        array::from_fn(|lane| {
            let [x, y, z] = point((wave * LANES + lane) as u64, size);
            (x | y << 10 | z << 20) & wanted
        })
    }
}

fn first_mode(modes: u32) -> Result<Mode> {
    let moved = |from: u32, to: u32| field(modes, from, 1) << to;
    Mode::new(field(modes, 12, 8) | moved(21, 8) | moved(23, 9) | moved(26, Mode::SATURATING_BIT))
}

fn requested_registers(dispatch: &Dispatch, properties: u32) -> Vec<u32> {
    let pair = |value: u64| vec![value as u32, (value >> 32) as u32];
    // In the order of the bits of `properties`. The first and the last two describe private memory.
    let offered = [
        vec![0, 0, u32::MAX, 1 << BUFFER_PER_LANE_BIT],
        pair(dispatch.packet),
        pair(dispatch.queue),
        pair(dispatch.arguments),
        pair(dispatch.id),
        pair(0),
        vec![dispatch.private_bytes],
    ];
    (0..).zip(offered).filter(|&(bit, _)| flag(properties, bit)).flat_map(|(_, words)| words).collect()
}

fn volume(size: Point) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

pub fn waves_in(size: Point) -> usize {
    (volume(size) as usize).div_ceil(LANES)
}

/// The point with this number in a box, where x runs fastest.
fn point(number: u64, size: Point) -> Point {
    let [width, height, _] = size.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|coordinate| coordinate as u32)
}
