//! One device and its buffers, through the same code natively and in a browser.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use futures::channel::oneshot;
use wgpu::BufferUsages;

use crate::{Dispatch, GpuError, known_answer};

/// A storage buffer of at most 128 MiB.
pub struct Buffer(wgpu::Buffer);

impl Drop for Buffer {
    /// A browser would otherwise hold the memory until it next collects garbage.
    fn drop(&mut self) {
        self.0.destroy();
    }
}

pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: RefCell<BTreeMap<[&'static str; 2], wgpu::ComputePipeline>>,
    fault: Arc<OnceLock<GpuError>>,
}

fn failed(error: impl ToString) -> GpuError {
    GpuError::Failed(error.to_string())
}

impl Gpu {
    /// Opens the best adapter, and trusts it only once it has solved a known problem.
    pub async fn open(accept_software: bool) -> Result<Self, GpuError> {
        // Creating an instance panics in a JavaScript host that is no browser, such as Node.
        if cfg!(target_arch = "wasm32") && !wgpu::util::is_browser_webgpu_supported().await {
            return Err(GpuError::NoAdapter);
        }
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = instance.request_adapter(&options).await.map_err(|_| GpuError::NoAdapter)?;
        if adapter.get_info().device_type == wgpu::DeviceType::Cpu && !accept_software {
            return Err(GpuError::SoftwareOnly);
        }
        let (device, queue) = adapter.request_device(&Default::default()).await.map_err(failed)?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(failed(error))));
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(GpuError::Lost(message)));
        let gpu = Self { device, queue, pipelines: RefCell::default(), fault };
        known_answer::check(&gpu).await?;
        Ok(gpu)
    }

    pub fn is_hardware(&self) -> bool {
        self.device.adapter_info().device_type != wgpu::DeviceType::Cpu
    }

    pub fn has_failed(&self) -> bool {
        self.fault.get().is_some()
    }

    /// A buffer of `count` zeroed values.
    pub fn zeroed<T: Pod>(&self, label: &str, count: usize) -> Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.allocate(label, (count as u64).max(1) * size_of::<T>() as u64, usage)
    }

    pub fn upload<T: Pod>(&self, label: &str, values: &[T]) -> Buffer {
        let buffer = self.zeroed::<T>(label, values.len());
        self.write(&buffer, values);
        buffer
    }

    /// Takes effect before the next submission.
    pub fn write<T: Pod>(&self, buffer: &Buffer, values: &[T]) {
        self.queue.write_buffer(&buffer.0, 0, bytemuck::cast_slice(values));
    }

    fn allocate(&self, label: &str, size: u64, usage: BufferUsages) -> Buffer {
        Buffer(self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// Runs dispatches in order. Keep one submission to tens of milliseconds.
    pub fn submit(&self, dispatches: &[Dispatch]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let mut pipelines = self.pipelines.borrow_mut();
        for Dispatch { kernel, buffers, workgroups } in dispatches {
            let compile = || kernel.compile(&self.device, buffers.len() as u32);
            let pipeline = pipelines.entry([kernel.label, kernel.entry]).or_insert_with(compile);
            let entries = buffers.iter().zip(0..);
            let entries: Vec<_> = entries
                .map(|(buffer, binding)| wgpu::BindGroupEntry {
                    binding,
                    resource: buffer.0.as_entire_binding(),
                })
                .collect();
            let layout = &pipeline.get_bind_group_layout(0);
            let group = wgpu::BindGroupDescriptor { label: Some(kernel.label), layout, entries: &entries };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.device.create_bind_group(&group), &[]);
            pass.dispatch_workgroups(*workgroups, 1, 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for all submitted work. One wait can cost 100 ms in a browser, so read rarely.
    pub async fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>, GpuError> {
        let values = self.copy_back(buffer).await;
        self.fault.get().cloned().map_or(values, Err).inspect_err(|error| _ = self.fault.set(error.clone()))
    }

    async fn copy_back<T: Pod>(&self, Buffer(source): &Buffer) -> Result<Vec<T>, GpuError> {
        let staging =
            self.allocate("readback", source.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(source, 0, &staging.0, 0, source.size());
        self.queue.submit([encoder.finish()]);
        let (sender, mapped) = oneshot::channel();
        staging.0.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        // A browser polls by itself, and cannot be made to wait.
        if cfg!(not(target_arch = "wasm32")) {
            self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(failed)?;
        }
        mapped.await.map_err(failed)?.map_err(|error| GpuError::Lost(error.to_string()))?;
        let view = staging.0.get_mapped_range(..).map_err(failed)?;
        Ok(view.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}
