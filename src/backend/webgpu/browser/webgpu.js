// gpu.h on the browser's WebGPU, as a library for Emscripten's linker. See gpu.c for the rest.
//
// The linker copies each function's text into the program, so one can use only its own variables
// and those whose names start with "$" here, which C cannot see.

const library = {
  // The objects that C knows by number.
  $shoalObjects__deps: ["$HandleAllocator"],
  $shoalObjects: "new HandleAllocator()",

  $shoalWeb__deps: ["$shoalObjects", "$stringToUTF8", "$UTF8ToString"],
  $shoalWeb: {
    requestAdapter() {
      return navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
    },

    // Gives C the number of what `create` resolves to, or else 0 and a message.
    attempt(message, size, create) {
      return Asyncify.handleAsync(async () => {
        try {
          return shoalObjects.allocate(await create());
        } catch (error) {
          stringToUTF8(error.message, message, size);
          return 0;
        }
      });
    },

    // WebGPU reports errors late. These two stand round some calls, and the second gives a promise
    // that is rejected if one of those failed.
    beginChecking(device) {
      for (const kind of ["validation", "out-of-memory", "internal"]) device.pushErrorScope(kind);
    },
    endChecking: async function (device) {
      const errors = [device.popErrorScope(), device.popErrorScope(), device.popErrorScope()];
      const error = (await Promise.all(errors)).find(Boolean);
      if (error) throw new Error(error.message);
    },
    // Resolves to what `create` gives, once WebGPU has accepted its calls.
    checked: async function (device, create) {
      shoalWeb.beginChecking(device);
      const made = new Promise((resolve) => resolve(create()));
      const [, result] = await Promise.all([shoalWeb.endChecking(device), made]);
      return result;
    },

    // Sets a GpuSignal when `promise` resolves. C frees its signals once the device is closed.
    signal(state, signal, promise) {
      promise.then(
        () => {
          if (!state.failure) HEAPU32[signal / 4] = 1;
        },
        (error) => (state.failure ||= error.message),
      );
    },

    // The encoder, outside any pass.
    encoder(device) {
      const state = shoalObjects.get(device);
      state.pass?.end();
      state.pass = null;
      return (state.encoder ??= state.device.createCommandEncoder());
    },
    buffer(buffer) {
      return shoalObjects.get(buffer).buffer;
    },
  },
};

// Adds a function that C can call. `signature` has a letter for its result and for each parameter,
// as Emscripten writes them: v is nothing, i an int, j an int of 64 bits, d a double, p a pointer.
function define(name, signature, body, { waits = false } = {}) {
  library[name] = body;
  library[`${name}__sig`] = signature;
  library[`${name}__deps`] = ["$shoalWeb"];
  library[`${name}__i53abi`] = signature.includes("j");
  library[`${name}__async`] = waits;
}

// Adapters and devices.

define(
  "shoal_web_open",
  "ppp",
  (message, size) =>
    shoalWeb.attempt(message, size, async () => {
      if (!globalThis.navigator?.gpu)
        throw new Error(
          "there is no WebGPU here; use a browser that has it, and serve the page by HTTPS or " +
            "from localhost",
        );
      const adapter = await shoalWeb.requestAdapter();
      if (!adapter) throw new Error("the browser offers no GPU for WebGPU; see its settings");
      const limits = {};
      for (const name in adapter.limits) limits[name] = adapter.limits[name];
      // The code that Shoal writes for subgroups uses the built-in value subgroup_id.
      const wanted = ["shader-f16", "timestamp-query"];
      if (navigator.gpu.wgslLanguageFeatures?.has("subgroup_id")) wanted.push("subgroups");
      const features = wanted.filter((name) => adapter.features.has(name));
      const info = adapter.info ?? {};
      const facts = {
        ...limits,
        ...Object.fromEntries(features.map((name) => [name, true])),
        name: info.description || [info.vendor, info.architecture].join(" ").trim() || "GPU",
        isFallback: info.isFallbackAdapter ?? adapter.isFallbackAdapter,
        subgroupSize: info.subgroupMinSize === info.subgroupMaxSize && info.subgroupMinSize,
      };
      return { facts, request: { requiredLimits: limits, requiredFeatures: features } };
    }),
  { waits: true },
);

define("shoal_web_number", "dpp", (gpu, name) =>
  Number(shoalObjects.get(gpu).facts[UTF8ToString(name)] ?? 0),
);

define("shoal_web_text", "vpppp", (gpu, name, text, size) => {
  stringToUTF8(shoalObjects.get(gpu).facts[UTF8ToString(name)], text, size);
});

define("gpu_close", "vp", (gpu) => shoalObjects.free(gpu));

define(
  "shoal_web_device_open",
  "pppp",
  (gpu, message, size) =>
    shoalWeb.attempt(message, size, async () => {
      // An adapter gives only one device, and Shoal may open another later.
      const adapter = await shoalWeb.requestAdapter();
      if (!adapter) throw new Error("the browser no longer offers its GPU");
      const device = await adapter.requestDevice(shoalObjects.get(gpu).request);
      const state = { device, failure: "", polls: 0 };
      device.lost.then((loss) => (state.failure ||= loss.message || "the device was lost"));
      shoalWeb.beginChecking(device);
      return state;
    }),
  { waits: true },
);

define("gpu_device_close", "vp", (device) => {
  const state = shoalObjects.get(device);
  state.failure ||= "the device is closed";
  state.device.destroy();
  shoalObjects.free(device);
});

define("shoal_web_device_works", "ippp", (device, message, size) => {
  const { failure } = shoalObjects.get(device);
  stringToUTF8(failure, message, size);
  return !failure;
});

define("shoal_web_count_poll", "ip", (device) => ++shoalObjects.get(device).polls);

// Buffers. While one is mapped, `bytes` has its content.

define(
  "gpu_buffer_create",
  "ppji",
  (handle, size, purpose) =>
    shoalWeb.attempt(0, 0, () => {
      const { device } = shoalObjects.get(handle);
      const { STORAGE, UNIFORM, INDIRECT, QUERY_RESOLVE } = GPUBufferUsage;
      const { COPY_SRC, COPY_DST, MAP_WRITE, MAP_READ } = GPUBufferUsage;
      const usage = [
        STORAGE | UNIFORM | INDIRECT | QUERY_RESOLVE | COPY_SRC | COPY_DST,
        MAP_WRITE | COPY_SRC,
        MAP_READ | COPY_DST,
      ][purpose];
      const mappedAtCreation = Boolean(usage & MAP_WRITE);
      return shoalWeb.checked(device, () => {
        const buffer = device.createBuffer({ size, usage, mappedAtCreation });
        return { buffer, bytes: mappedAtCreation && new Uint8Array(buffer.getMappedRange()) };
      });
    }),
  { waits: true },
);

define("gpu_buffer_release", "vpi", (buffer, idle) => {
  if (idle) shoalWeb.buffer(buffer).destroy();
  shoalObjects.free(buffer);
});

define("gpu_buffer_map", "vppipp", (device, buffer, _purpose, size, mapped) => {
  const state = shoalObjects.get(buffer);
  const mode = state.buffer.usage & GPUBufferUsage.MAP_WRITE ? GPUMapMode.WRITE : GPUMapMode.READ;
  const mapping = state.buffer.mapAsync(mode, 0, size).then(() => {
    state.bytes = new Uint8Array(state.buffer.getMappedRange(0, size));
  });
  shoalWeb.signal(shoalObjects.get(device), mapped, mapping);
});

define("gpu_buffer_unmap", "vp", (buffer) => shoalWeb.buffer(buffer).unmap());

// A lost device may have had its buffers unmapped, which leaves `bytes` empty.
define("gpu_buffer_write", "vppppp", (buffer, offset, data, size) => {
  const { bytes } = shoalObjects.get(buffer);
  if (bytes.length) bytes.set(HEAPU8.subarray(data, data + size), offset);
});

define("gpu_buffer_read", "vppppp", (buffer, offset, data, size) => {
  HEAPU8.set(shoalObjects.get(buffer).bytes.subarray(offset, offset + size), data);
});

// Pipelines and bind groups.

define(
  "shoal_web_pipeline_create",
  "pppppipp",
  (handle, code, entry, types, count, message, size) =>
    shoalWeb.attempt(message, size, () => {
      const { device } = shoalObjects.get(handle);
      const entries = Array.from({ length: count }, (_, binding) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type: UTF8ToString(HEAPU32[types / 4 + binding]) },
      }));
      return shoalWeb.checked(device, () => {
        const bindings = device.createBindGroupLayout({ entries });
        const module = device.createShaderModule({ code: UTF8ToString(code) });
        const layout = device.createPipelineLayout({ bindGroupLayouts: [bindings] });
        const compute = { module, entryPoint: UTF8ToString(entry) };
        return device
          .createComputePipelineAsync({ layout, compute })
          .then((pipeline) => ({ pipeline, bindings }));
      });
    }),
  { waits: true },
);

define("gpu_pipeline_release", "vp", (pipeline) => shoalObjects.free(pipeline));

define("shoal_web_bind_group_create", "ppppi", (device, pipeline, ranges, count) => {
  const entries = Array.from({ length: count }, (_, binding) => {
    const first = ranges / 8 + 3 * binding;
    const [buffer, offset, size] = HEAPF64.subarray(first, first + 3);
    return { binding, resource: { buffer: shoalWeb.buffer(buffer), offset, size } };
  });
  const layout = shoalObjects.get(pipeline).bindings;
  const group = shoalObjects.get(device).device.createBindGroup({ layout, entries });
  return shoalObjects.allocate(group);
});

define("gpu_bind_group_release", "vp", (group) => shoalObjects.free(group));

// Commands.

define("shoal_web_bind", "vppp", (device, pipeline, group) => {
  const state = shoalObjects.get(device);
  state.pass ??= shoalWeb.encoder(device).beginComputePass();
  state.pass.setPipeline(shoalObjects.get(pipeline).pipeline);
  state.pass.setBindGroup(0, shoalObjects.get(group));
});

define("gpu_dispatch", "vpp", (device, groups) => {
  shoalObjects.get(device).pass.dispatchWorkgroups(...HEAPU32.subarray(groups / 4, groups / 4 + 3));
});

define("gpu_dispatch_indirect", "vppj", (device, buffer, offset) => {
  shoalObjects.get(device).pass.dispatchWorkgroupsIndirect(shoalWeb.buffer(buffer), offset);
});

define("gpu_copy", "vppjpjj", (device, to, toOffset, from, fromOffset, size) => {
  shoalWeb
    .encoder(device)
    .copyBufferToBuffer(shoalWeb.buffer(from), fromOffset, shoalWeb.buffer(to), toOffset, size);
});

define("gpu_clear", "vppjj", (device, buffer, offset, size) => {
  shoalWeb.encoder(device).clearBuffer(shoalWeb.buffer(buffer), offset, size);
});

// Only a pass can write a timestamp, so it has an empty one.
define("shoal_web_write_timestamp", "vpii", (device, slot, count) => {
  const state = shoalObjects.get(device);
  state.timestamps ??= state.device.createQuerySet({ type: "timestamp", count });
  const timestampWrites = { querySet: state.timestamps, endOfPassWriteIndex: slot };
  shoalWeb.encoder(device).beginComputePass({ timestampWrites }).end();
});

define("gpu_resolve_timestamp", "vpip", (device, slot, to) => {
  const { timestamps } = shoalObjects.get(device);
  shoalWeb.encoder(device).resolveQuerySet(timestamps, slot, 1, shoalWeb.buffer(to), 0);
});

// WebGPU calls work done that it has refused to do, so `done` also waits to hear of no error.
define("gpu_submit", "vpp", (handle, done) => {
  const state = shoalObjects.get(handle);
  const { device } = state;
  device.queue.submit([shoalWeb.encoder(handle).finish()]);
  state.encoder = null;
  state.polls = 0;
  const accepted = shoalWeb.endChecking(device);
  shoalWeb.beginChecking(device);
  shoalWeb.signal(state, done, Promise.all([accepted, device.queue.onSubmittedWorkDone()]));
});

addToLibrary(library);
