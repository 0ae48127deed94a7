use super::*;
use crate::isa::tests::assemble;
use crate::protocol::Stop;

const RING: u64 = 0x1000;
const READ_POINTER: u64 = 0x1880;
const DATA: u32 = 0x2000;
const SIGNAL: u32 = 0x3000;

fn queue_with(engine: Engine, words: &[u32]) -> (Queue, Memory) {
    let queue = Queue { engine, ring: RING, ring_size: 0x400, read_pointer: READ_POINTER, write_pointer: 0x1900 };
    let memory = Memory::for_test();
    memory.put(RING, words);
    let written = if matches!(engine, Engine::Copy) { 4 * words.len() as u32 } else { 1 };
    memory.put(queue.write_pointer, &[written]);
    (queue, memory)
}

fn drain(queue: &Queue, memory: &Memory) -> Result<u64> {
    while queue.step(memory)? {}
    memory.load(READ_POINTER, Width::Double)
}

#[test]
fn the_copy_engine_waits_then_fills_copies_and_signals() {
    let packets: [&[u32]; 7] = [
        &[0xb000_0008, SIGNAL, 0, 5, 0xff, 0],
        &[0x8000_000b, DATA, 0, 0x1122_3344, 4],
        &[0x0001_0000, 0xdead],
        &[1, 2, 0, DATA, 0, DATA + 8, 0],
        &[5, DATA + 12, 0, 9],
        &[0x5e00_000a, SIGNAL, 0, !0, !0, 0, 0, 0],
        &[6, 0],
    ];
    let (queue, memory) = queue_with(Engine::Copy, &packets.concat());
    assert_eq!(drain(&queue, &memory), Ok(0));
    memory.put(SIGNAL.into(), &[0x105]);
    assert_eq!(drain(&queue, &memory), Ok(136));
    assert_eq!(memory.words(DATA.into()), Ok([0x1122_3344, 0x1122_3344, 0x22_3344, 9]));
    assert_eq!(memory.words(SIGNAL.into()), Ok([0x104, 0]));
}

#[test]
fn barriers_wait_for_their_signal_then_complete() {
    let and = [3, 0, 0, 0, DATA, 0, 0, 0, 0, 0, 0, 0, 0, 0, SIGNAL, 0];
    let or = [5, 0, 0, 0, DATA, 0, 0, 0, 0, 0, 0, 0, 0, 0, SIGNAL, 0];
    let less_than_one = [2 << 16, 0, DATA, 0, 1, 0, !0, !0, 2, 0, 0, 0, 0, 0, SIGNAL, 0];
    for packet in [and, or, less_than_one] {
        let (queue, memory) = queue_with(Engine::Compute, &packet);
        memory.put(0x2008, &[1]);
        memory.put(0x3008, &[7]);
        assert_eq!(drain(&queue, &memory), Ok(0));
        memory.put(0x2008, &[0]);
        assert_eq!(drain(&queue, &memory), Ok(1));
        assert_eq!((memory.words(0x3008), memory.words(RING)), (Ok([6]), Ok([1])));
    }
}

#[test]
fn a_dispatch_runs_each_item_of_a_ragged_grid_once() {
    let kernel = "v_mov_b32 v1, 0; v_mov_b32 v2, 1; v_mov_b32 v3, s6; global_atomic_add v1, v2, s[4:5];
        global_atomic_umax v1, v0, s[4:5] offset:4; global_atomic_add v1, v3, s[4:5] offset:8";
    let Some(code) = assemble(&[kernel]) else { return };
    let packet = [2, 2 << 16 | 50, 1, 120, 3, 1, 0, 0, 0x3000, 0, DATA, 0, 0, 0, 0, 0];
    let (queue, memory) = queue_with(Engine::Compute, &packet);
    memory.put(0x3000, &[0, 0, 0, 0, 0x100, 0, 0, 0, 0, 0, 0, 0, 0, 1 << 7 | 6 << 1, 0b1001, 0]);
    memory.write(0x3100, &code[0]).unwrap();
    assert_eq!(drain(&queue, &memory), Ok(1));
    assert_eq!(memory.words(DATA.into()), Ok([120 * 3, 1 << 10 | 49, 3 * (50 + 2 * 20)]));
}

#[test]
fn unknown_packets_are_unsupported() {
    let (agent_dispatch, pm4_on_zeros, tiled_copy) = ([4], [1 << 16, 0, DATA, 0, 2], [0x101]);
    let needs_scratch = [2, 0x1_0001, 1, 1, 1, 1, 16, 0, DATA];
    let packets: [(_, &[u32]); 4] = [
        (Engine::Compute, &agent_dispatch),
        (Engine::Compute, &pm4_on_zeros),
        (Engine::Compute, &needs_scratch),
        (Engine::Copy, &tiled_copy),
    ];
    for (engine, packet) in packets {
        let (queue, memory) = queue_with(engine, packet);
        assert!(matches!(drain(&queue, &memory), Err(Stop::Unsupported(_))), "{packet:x?}");
    }
}
