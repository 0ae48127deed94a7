//! The files of /sys, /dev and /proc from which programs learn of one CPU and one small MI210 or MI300X.

use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::protocol::{GPU_ID, KFD, RENDER, RENDER_MINOR, Settings};
use crate::base::private;

type Properties<'a> = &'a [(&'a str, u64)];

const CPU_NODE: u64 = 0;
const GPU_NODE: u64 = 1;
const FIRST_SIMD: u64 = 0x8000_1000;

const PCI_SLOT: &str = "0eee:01:00.0";
const CARD: &str = "devices/pci0eee:01/0eee:01:00.0";

const CPU: Properties = &[
    ("cpu_cores_count", 1),
    ("simd_count", 0),
    ("mem_banks_count", 1),
    ("caches_count", 0),
    ("cpu_core_id_base", 0),
    ("max_engine_clk_ccompute", 2000),
];

const GPU: Properties = &[
    ("cpu_cores_count", 0),
    ("simd_count", 16),
    ("mem_banks_count", 1),
    ("caches_count", 2),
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
    ("domain", 0xeee),
    ("location_id", 0x100),
    ("hive_id", 0),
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

/// `has_small_bar` tells the runtime that the host cannot reach the GPU's memory.
pub fn write(tree: &Path, settings: &Settings, has_small_bar: bool) -> io::Result<()> {
    write_nodes(&tree.join("sys/devices/virtual/kfd/kfd/topology"), settings, has_small_bar)?;
    write_card(&tree.join("sys").join(CARD), settings)?;
    private::write(&tree.join("proc/modules"), "amdgpu 4096 0 - Live 0x0000000000000000\n")?;
    for (name, text) in [("initstate", "live\n"), ("coresize", "4096\n"), ("refcnt", "0\n")] {
        private::write(&tree.join("sys/module/amdgpu").join(name), text)?;
    }
    for folder in ["sys/module/amdgpu/holders", "sys/devices/virtual/kfd/kfd/proc", "sys/bus/pci/drivers/amdgpu"] {
        private::create_all(&tree.join(folder))?;
    }
    let render = format!("renderD{RENDER_MINOR}");
    let links = [
        (KFD[1..].to_owned(), "/dev/null".to_owned()),
        (RENDER[1..].to_owned(), "/dev/null".to_owned()),
        ("sys/class/kfd/kfd".to_owned(), "../../devices/virtual/kfd/kfd".to_owned()),
        ("sys/class/drm/card0".to_owned(), format!("../../{CARD}/drm/card0")),
        (format!("sys/class/drm/{render}"), format!("../../{CARD}/drm/{render}")),
        (format!("sys/dev/char/226:{RENDER_MINOR}"), format!("../../{CARD}/drm/{render}")),
        (format!("sys/bus/pci/devices/{PCI_SLOT}"), format!("../../../{CARD}")),
        (format!("sys/{CARD}/drm/card0/device"), format!("../../../{PCI_SLOT}")),
        (format!("sys/{CARD}/drm/{render}/device"), format!("../../../{PCI_SLOT}")),
        (format!("sys/{CARD}/subsystem"), "../../../bus/pci".to_owned()),
        (format!("sys/{CARD}/driver"), "../../../bus/pci/drivers/amdgpu".to_owned()),
    ];
    for (link, target) in links {
        let link = tree.join(link);
        private::create_all(link.parent().unwrap_or(tree))?;
        symlink(target, link)?;
    }
    Ok(())
}

/// What libdrm and the SMI libraries read. There are no sensors, so those give no made-up readings.
fn write_card(card: &Path, settings: &Settings) -> io::Result<()> {
    let (id, memory) = (settings.gpu.device_id(), settings.memory_bytes);
    let files = [
        ("vendor", "0x1002".to_owned()),
        ("device", format!("{id:#06x}")),
        ("subsystem_vendor", "0x1002".to_owned()),
        ("subsystem_device", format!("{id:#06x}")),
        ("revision", "0x00".to_owned()),
        ("class", "0x038000".to_owned()),
        ("numa_node", "0".to_owned()),
        ("unique_id", "0000000000000001".to_owned()),
        ("product_name", format!("Emulated {}", settings.gpu.name())),
        ("mem_info_vram_total", memory.to_string()),
        ("mem_info_vis_vram_total", memory.to_string()),
        ("uevent", format!("DRIVER=amdgpu\nPCI_CLASS=38000\nPCI_ID=1002:{id:04X}\nPCI_SLOT_NAME={PCI_SLOT}")),
    ];
    files.into_iter().try_for_each(|(name, text)| private::write(&card.join(name), text + "\n"))
}

fn write_nodes(root: &Path, settings: &Settings, has_small_bar: bool) -> io::Result<()> {
    let file = |name: &str, text: String| private::write(&root.join(name), text);
    let list = |name: &str, properties: Properties| {
        file(name, properties.iter().map(|(key, value)| format!("{key} {value}\n")).collect())
    };

    file("generation_id", "1\n".into())?;
    list("system_properties", &[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)])?;
    let (system_memory, frame_buffer, pci_express) = (0, if has_small_bar { 2 } else { 1 }, 2);
    let model = [("gfx_target_version", settings.gpu as u64), ("device_id", settings.gpu.device_id().into())];
    let gpu = [GPU, &model].concat();
    for (node, peer, gpu_id, heap, properties) in
        [(CPU_NODE, GPU_NODE, 0, system_memory, CPU), (GPU_NODE, CPU_NODE, GPU_ID, frame_buffer, &gpu)]
    {
        file(&format!("nodes/{node}/gpu_id"), format!("{gpu_id}\n"))?;
        file(&format!("nodes/{node}/name"), "\n".into())?;
        // That link is how the runtime learns that the host reaches the GPU's memory.
        let has_link = node == GPU_NODE || !has_small_bar;
        list(&format!("nodes/{node}/properties"), &[properties, &[("io_links_count", has_link.into())]].concat())?;
        let bank =
            [("heap_type", heap), ("size_in_bytes", settings.memory_bytes), ("width", 64), ("mem_clk_max", 1600)];
        list(&format!("nodes/{node}/mem_banks/0/properties"), &bank)?;
        let link = [("type", pci_express), ("node_from", node), ("node_to", peer), ("weight", 20), ("flags", 1)];
        let link = [&link[..], &[("min_bandwidth", 0), ("max_bandwidth", 0)]].concat();
        if has_link {
            list(&format!("nodes/{node}/io_links/0/properties"), &link)?;
        }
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
