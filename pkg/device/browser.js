// The calls that are cheaper or only possible in JavaScript. browser.py holds the decisions.
(device) => {
  let failure = null;
  const fail = (reason) => {
    failure ??= `${reason.trim()}\nA new InferenceSession will open the device again.`;
    device.destroy(); // its memory is of no more use, and the next device may need it
  };
  device.lost.then((info) => fail(`the device was lost: ${info.message}`));

  // WebGPU reports errors late and carries on with zeros, so every call runs inside these scopes.
  const filters = ["validation", "out-of-memory", "internal"];
  const pushScopes = () => filters.forEach((filter) => device.pushErrorScope(filter));
  const checked = async (promise) => {
    const scopes = filters.map(() => device.popErrorScope());
    pushScopes();
    const [refusal, ...errors] = await Promise.all([promise.catch((error) => error), ...scopes]);
    if (errors.some(Boolean)) fail(`the GPU reported an error: ${errors.find(Boolean).message}`);
    if (failure !== null || refusal) throw new Error(failure ?? refusal.message);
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

  const encode = (pass, commands) => {
    for (const [pipeline, bindGroup, x, y] of commands) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindGroup);
      pass.dispatchWorkgroups(x, y);
    }
    pass.end();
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

    submit(staging, lists, ...rest) {
      const ranges = rest.slice(lists);
      const encoder = device.createCommandEncoder();
      encode(encoder.beginComputePass(), rest.slice(0, lists).flat());
      for (let i = 0, end = 0; i < ranges.length; end += ranges[i + 2], i += 3) {
        encoder.copyBufferToBuffer(ranges[i], ranges[i + 1], staging, end, ranges[i + 2]);
      }
      device.queue.submit([encoder.finish()]);
    },

    submitTimed(results, staging, ...passes) {
      const querySet = device.createQuerySet({ type: "timestamp", count: 2 * passes.length });
      const encoder = device.createCommandEncoder();
      passes.forEach((commands, at) => {
        const timestampWrites = { querySet, beginningOfPassWriteIndex: 2 * at, endOfPassWriteIndex: 2 * at + 1 };
        encode(encoder.beginComputePass({ timestampWrites }), commands);
      });
      encoder.resolveQuerySet(querySet, 0, querySet.count, results, 0);
      encoder.copyBufferToBuffer(results, 0, staging, 0, results.size);
      device.queue.submit([encoder.finish()]);
      device.queue.onSubmittedWorkDone().then(() => querySet.destroy());
    },

    drain: () => checked(device.queue.onSubmittedWorkDone()),

    async map(staging, size) {
      await checked(staging.mapAsync(GPUMapMode.READ, 0, size));
      return new Uint8Array(staging.getMappedRange(0, size));
    },
  };
};
