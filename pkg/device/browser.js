// The calls that are cheaper or only possible in JavaScript. browser.py holds the decisions.
(device) => {
  let failure = null;
  device.lost.then((info) => (failure ??= `the device was lost: ${info.message}`));

  // WebGPU reports errors late and carries on with zeros, so every call runs inside these scopes.
  const filters = ["validation", "out-of-memory", "internal"];
  const pushScopes = () => filters.forEach((filter) => device.pushErrorScope(filter));
  const check = async () => {
    const scopes = filters.map(() => device.popErrorScope());
    pushScopes();
    for (const error of await Promise.all(scopes)) failure ??= error?.message ?? null;
  };
  pushScopes();

  const describe = (code, types) => {
    const entries = types.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } }));
    const layout = device.createPipelineLayout({ bindGroupLayouts: [device.createBindGroupLayout({ entries })] });
    return { layout, compute: { module: device.createShaderModule({ code }), entryPoint: "main" } };
  };

  const compileAsync = async ([code, types]) => {
    device.pushErrorScope("validation"); // a faulty shader is its caller's error, not the device's
    const descriptor = describe(code, types);
    const scope = device.popErrorScope();
    try {
      return await device.createComputePipelineAsync(descriptor);
    } catch (error) {
      throw new Error((await scope)?.message ?? error.message);
    }
  };

  return {
    lost: () => failure !== null,
    createBuffer: (size, usage) => device.createBuffer({ size, usage }),
    compile: (shaders) => shaders.map(([code, types]) => device.createComputePipeline(describe(code, types))),
    compileAsync: (shaders) => Promise.all(shaders.map(compileAsync)),

    write(buffer, offset, array) {
      const view = array.getBuffer("u8");
      try {
        device.queue.writeBuffer(buffer, offset, view.data);
      } finally {
        view.release();
      }
    },

    bind(pipeline, ...ranges) {
      const entries = Array.from({ length: ranges.length / 3 }, (_, binding) => {
        const [buffer, offset, size] = ranges.slice(3 * binding);
        return { binding, resource: { buffer, offset, size } };
      });
      return device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
    },

    submit(commands) {
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      for (const [pipeline, bindGroup, x, y] of commands) {
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, bindGroup);
        pass.dispatchWorkgroups(x, y);
      }
      pass.end();
      device.queue.submit([encoder.finish()]);
    },

    async map(buffers, sizes, staging) {
      const encoder = device.createCommandEncoder();
      let offset = 0;
      buffers.forEach((buffer, i) => {
        encoder.copyBufferToBuffer(buffer, 0, staging, offset, sizes[i]);
        offset += sizes[i];
      });
      device.queue.submit([encoder.finish()]);
      const mapping = staging.mapAsync(GPUMapMode.READ, 0, offset).catch((error) => error);
      const [refusal] = await Promise.all([mapping, check()]);
      if (failure !== null || refusal) throw new Error(failure ?? refusal.message);
      return new Uint8Array(staging.getMappedRange(0, offset));
    },
  };
};
