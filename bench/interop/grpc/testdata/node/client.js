// Usage: node client.js DESCRIPTORS ADDRESS [CA_FILE]
const assert = require("node:assert/strict");
const { once } = require("node:events");
const fs = require("node:fs");
const { test } = require("node:test");

process.env.GRPC_TRACE = "keepalive"; // which is the only sign of a ping's answer
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [descriptors, address, caFile] = process.argv.slice(2);
const { TestService, UnimplementedService } = grpc.loadPackageDefinition(
  loader.loadFileDescriptorSetFromBuffer(fs.readFileSync(descriptors), { defaults: true }),
).grpc.testing;

function connect(t, options = {}, Service = TestService) {
  const credentials = caFile ? grpc.credentials.createSsl(fs.readFileSync(caFile)) : grpc.credentials.createInsecure();
  const client = new Service("ipv4:" + address, credentials, {
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
    ...(caFile && { "grpc.ssl_target_name_override": "localhost" }),
    ...options,
  });
  t.after(() => client.close());
  return client;
}

// The server's side of a call with this metadata is checked too.
function named(name) {
  const metadata = new grpc.Metadata();
  metadata.set("name", name);
  return metadata;
}

const unary = (client, ...args) => new Promise((done, fail) => client.unaryCall(...args, (e, r) => (e ? fail(e) : done(r))));
const payload = (size) => ({ payload: { body: Buffer.alloc(size) } });
const askFor = (...sizes) => ({ response_parameters: sizes.map((size) => ({ size })) });
const sizeOf = (response) => response.payload.body.length;
const sizes = [0, 1, 16384, 70000, 3000000];

test("unary", async (t) => {
  const client = connect(t);
  const all = Array.from({ length: 500 }, (_, i) => sizes[i] ?? i);
  const responses = await Promise.all(all.map((size) => unary(client, { response_size: size, ...payload(size) })));
  assert.deepEqual(responses.map(sizeOf), all);
});

test("client stream", async (t) => {
  const response = await new Promise((done, fail) => {
    const call = connect(t).streamingInputCall((e, r) => (e ? fail(e) : done(r)));
    sizes.forEach((size) => call.write(payload(size)));
    call.end();
  });
  assert.equal(response.aggregated_payload_size, sizes.reduce((a, b) => a + b));
});

test("server stream", async (t) => {
  const responses = await connect(t).streamingOutputCall(askFor(...sizes)).toArray();
  assert.deepEqual(responses.map(sizeOf), sizes);
});

test("both streams", async (t) => {
  const call = connect(t).fullDuplexCall();
  for (const size of sizes) {
    call.write({ ...askFor(size), ...payload(size) });
    assert.equal(sizeOf((await once(call, "data"))[0]), size);
  }
  call.end();
  assert.equal((await once(call, "status"))[0].code, grpc.status.OK);
});

test("metadata", async (t) => {
  const [text, binary] = ["x-grpc-test-echo-initial", "x-grpc-test-echo-trailing-bin"];
  const [metadata, bytes] = [new grpc.Metadata(), Buffer.from([0, 255, 10, 44])];
  metadata.set(text, "some text");
  metadata.set(binary, bytes);
  const call = connect(t).unaryCall({}, metadata, () => {});
  const [[header], [status]] = await Promise.all([once(call, "metadata"), once(call, "status")]);
  assert.deepEqual([header.get(text), status.metadata.get(binary), status.code], [["some text"], [bytes], grpc.status.OK]);
});

test("status", async (t) => {
  const [client, message] = [connect(t), "100% größe\r\n\t😀"];
  for (let code = 1; code <= 16; code++) {
    await assert.rejects(unary(client, { response_status: { code, message } }), { code, details: message });
  }
});

test("status while the client is sending", async (t) => {
  const call = connect(t).fullDuplexCall();
  call.write({ response_status: { code: grpc.status.ABORTED } });
  call.write(payload(3000000));
  await assert.rejects(call.toArray(), { code: grpc.status.ABORTED });
});

test("unknown service", async (t) => {
  const error = await new Promise((done) => connect(t, {}, UnimplementedService).unimplementedCall({}, done));
  assert.equal(error.code, grpc.status.UNIMPLEMENTED);
});

test("too large a message", async (t) => {
  const client = connect(t);
  await assert.rejects(unary(client, payload(5 << 20)), { code: grpc.status.RESOURCE_EXHAUSTED });
  await unary(client, {});
});

test("deadline", async (t) => {
  const client = connect(t);
  await unary(client, {}, named("deadline"), { deadline: Date.now() + 3600e3 });
  const call = client.fullDuplexCall({ deadline: Date.now() + 100 });
  await assert.rejects(call.toArray(), { code: grpc.status.DEADLINE_EXCEEDED });
});

// Node ends a request before it resets it, so the service must have more to do than wait for that end.
test("cancel", async (t) => {
  const call = connect(t).streamingOutputCall(askFor(...Array(10000).fill(100000)), named("cancel"));
  await once(call, "data");
  call.cancel();
  assert.equal((await once(call, "error"))[0].code, grpc.status.CANCELLED);
});

test("gzip", async (t) => {
  const client = connect(t, { "grpc.default_compression_algorithm": grpc.compressionAlgorithms.gzip });
  assert.equal(sizeOf(await unary(client, { response_size: 300000, ...payload(300000) }, named("gzip"))), 300000);
});

test("keep-alive", async (t) => {
  const client = connect(t, { "grpc.keepalive_time_ms": 20, "grpc.keepalive_permit_without_calls": 1 });
  const pongs = (n) => new Promise((done) => {
    const note = (line) => /Received ping response/.test(line) && --n == 0 && done();
    grpc.setLogger({ error: note, info: note, debug: note });
  });
  grpc.setLogVerbosity(grpc.logVerbosity.DEBUG);
  const call = client.fullDuplexCall();
  await pongs(10);
  call.end(askFor(1));
  assert.deepEqual((await call.toArray()).map(sizeOf), [1]);

  const alive = setInterval(() => {}, 1000); // an idle client does not keep Node running
  await pongs(10);
  clearInterval(alive);
  assert.equal(client.getChannel().getConnectivityState(false), grpc.connectivityState.READY);
});
