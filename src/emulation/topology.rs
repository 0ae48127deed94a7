//! The sysfs tree from which the runtime learns of one CPU and one small MI210 or MI300X.

use std::io;
use std::path::Path;

use super::protocol::{GPU_ID, RENDER_MINOR, Settings};
use crate::base::private;

type Properties<'a> = &'a [(&'a str, u64)];

const CPU_NODE: u64 = 0;
const GPU_NODE: u64 = 1;
const FIRST_SIMD: u64 = 0x8000_1000;

const CPU: Properties = &[
    ("cpu_cores_count", 1),
    ("simd_count", 0),
    ("mem_banks_count", 1),
    ("caches_count", 0),
    ("io_links_count", 1),
    ("cpu_core_id_base", 0),
    ("max_engine_clk_ccompute", 2000),
];

const GPU: Properties = &[
    ("cpu_cores_count", 0),
    ("simd_count", 16),
    ("mem_banks_count", 1),
    ("caches_count", 2),
    ("io_links_count", 1),
    ("simd_id_base", FIRST_SIMD),
    ("max_waves_per_simd", 8),
    ("lds_size_in_kb", 64),
    ("num_gws", 64),
    ("wave_front_size", 64),
    ("array_count", 1),
    ("simd_arrays_per_engine", 1),
    ("cu_per_simd_array", 4),
    ("simd_per_cu", 4),
    ("max_slots_scratch_cu", 32),
    ("vendor_id", 0x1002),
    ("location_id", 0x100),
    ("drm_render_minor", RENDER_MINOR as u64),
    ("num_sdma_engines", 2),
    ("num_sdma_queues_per_engine", 8),
    ("num_cp_queues", 24),
    ("max_engine_clk_fcompute", 1700),
    ("fw_version", 78),
    ("sdma_fw_version", 8),
    // Watch points, 64-bit doorbells and SRAM ECC. Without the bit for shared virtual memory, all memory is registered.
    ("capability", 0x400_2280),
    ("unique_id", 1),
    ("num_xcc", 1),
];

pub fn write(root: &Path, settings: &Settings) -> io::Result<()> {
    let file = |name: &str, text: String| private::write(&root.join(name), text);
    let list = |name: &str, properties: Properties| {
        file(name, properties.iter().map(|(key, value)| format!("{key} {value}\n")).collect())
    };

    file("generation_id", "1\n".into())?;
    file("initstate", "live\n".into())?;
    list("system_properties", &[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)])?;
    let (system_memory, public_frame_buffer, pci_express) = (0, 1, 2);
    let model = [("gfx_target_version", settings.gpu as u64), ("device_id", settings.gpu.device_id().into())];
    let gpu = [GPU, &model].concat();
    for (node, peer, gpu_id, heap, properties) in
        [(CPU_NODE, GPU_NODE, 0, system_memory, CPU), (GPU_NODE, CPU_NODE, GPU_ID, public_frame_buffer, &gpu)]
    {
        file(&format!("nodes/{node}/gpu_id"), format!("{gpu_id}\n"))?;
        list(&format!("nodes/{node}/properties"), properties)?;
        let bank =
            [("heap_type", heap), ("size_in_bytes", settings.memory_bytes), ("width", 64), ("mem_clk_max", 1600)];
        list(&format!("nodes/{node}/mem_banks/0/properties"), &bank)?;
        let link = [("type", pci_express), ("node_from", node), ("node_to", peer), ("weight", 20), ("flags", 1)];
        list(&format!("nodes/{node}/io_links/0/properties"), &link)?;
    }
    // HSA 5.2 asserts that a GPU has caches.
    let gpu_data_cache = 9;
    for (index, kib) in [(0, 16), (1, 8192)] {
        let cache = [
            ("processor_id_low", FIRST_SIMD),
            ("level", index + 1),
            ("size", kib),
            ("cache_line_size", 64),
            ("type", gpu_data_cache),
        ];
        list(&format!("nodes/{GPU_NODE}/caches/{index}/properties"), &cache)?;
    }
    Ok(())
}
