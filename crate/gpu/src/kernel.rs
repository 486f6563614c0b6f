//! Kernels and their pipelines.

use crate::Buffer;

/// Put before every kernel's source.
const SHARED: [&str; 2] = [
    include_str!("../../../shaders/shared/special.wgsl"),
    include_str!("../../../shaders/shared/random.wgsl"),
];

/// An entry point. Its bindings are storage buffers, numbered from 0 in group 0.
#[derive(Debug)]
pub struct Kernel {
    /// Unique to the sources; with `entry`, it names the cached pipeline.
    pub label: &'static str,
    pub sources: &'static [&'static str],
    pub entry: &'static str,
    /// How many of the first bindings are `read`. The rest are `read_write`.
    pub inputs: u32,
}

#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    pub kernel: &'static Kernel,
    /// At most eight.
    pub buffers: &'a [&'a Buffer],
    /// At most 65,535.
    pub workgroups: u32,
}

impl Kernel {
    /// The layout is explicit, because an inferred one drops the bindings that an entry point does not use.
    pub(crate) fn compile(&self, device: &wgpu::Device, bindings: u32) -> wgpu::ComputePipeline {
        let label = Some(self.label);
        let source = wgpu::ShaderSource::Wgsl([&SHARED, self.sources].concat().concat().into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let entry = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding < self.inputs },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..bindings).map(entry).collect();
        let group =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group)],
            ..Default::default()
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(self.entry),
            compilation_options: Default::default(),
            cache: None,
        })
    }
}
