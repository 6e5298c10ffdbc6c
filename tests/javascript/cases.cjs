// Run as `node cases.cjs CASE TRANSPORT`, with the hub's address and two tokens in variables.
const assert = require("node:assert/strict");
const { io } = require("socket.io-client");

const [name, transport] = process.argv.slice(2);
const transports = transport === "upgrade" ? ["polling", "websocket"] : [transport];
const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));
const numbered = (count) => Array.from({ length: count }, (_, number) => `número ${number}`);

function open(token, options = {}) {
  const socket = io(`${process.env.HUB_URL}/chat`, { transports, forceNew: true, reconnectionDelay: 50, ...options });
  socket.heard = [];
  socket.drops = 0;
  socket.on("connect", () => socket.emit("authenticate", { token }));
  socket.on("message", (message) => socket.heard.push(message));
  socket.on("disconnect", () => socket.drops++);
  return socket;
}

async function signIn(token, options) {
  const socket = open(token, options);
  await next(socket, "joined_group");
  return socket;
}

const pair = (options) => Promise.all([process.env.ADA, process.env.GRACE].map((token) => signIn(token, options)));

async function assertHeard(sockets, contents) {
  for (const socket of sockets) {
    await socket.emitWithAck("flush");
    assert.deepEqual(socket.heard.map((message) => message.content), contents);
    assert.equal(socket.drops, 0);
  }
}

const cases = {
  async burst() {
    const [ada, grace] = await pair();
    const contents = numbered(1000);
    const acks = await Promise.all(contents.map((content) => ada.emitWithAck("message", { content })));
    await assertHeard([ada, grace], contents);
    assert.deepEqual(acks, grace.heard.map(({ id, seq }) => ({ ok: true, id, seq })));
    assert.equal(ada.io.engine.transport.name, transport);
  },

  async large() {
    const [ada, grace] = await pair();
    const contents = ["x", "é", "\u2028", "🌱", "\x1e"].map((letter) => `a${letter.repeat(99_998)}z`);
    const acks = await Promise.all(contents.map((content) => ada.emitWithAck("message", { content })));
    assert.deepEqual(acks.map((ack) => ack.ok), contents.map(() => true));
    await assertHeard([ada, grace], contents);
  },

  async oversized() {
    const [ada, grace] = await pair();
    const huge = { content: "hello", metadata: { padding: "x".repeat(2_000_000) } };
    assert.equal((await ada.emitWithAck("message", huge)).code, "too_large");
    assert.equal((await ada.emitWithAck("message", { content: "x".repeat(100_001) })).code, "content_too_large");
    ada.emit("message", huge);
    assert.equal((await next(ada, "error")).code, "too_large");
    await ada.emitWithAck("message", { content: "still here" });
    await assertHeard([ada, grace], ["still here"]);
  },

  async upgrading() {
    const grace = await signIn(process.env.GRACE, { transports: ["websocket"] });
    const ada = await signIn(process.env.ADA, { upgrade: false });
    const engine = ada.io.engine;
    const sent = { ada: [], grace: [] };
    const acks = [];
    const sender = setInterval(() => {
      for (const [who, socket] of Object.entries({ ada, grace })) {
        const content = `${who} ${sent[who].length}`;
        sent[who].push(content);
        acks.push(socket.emitWithAck("message", { content }));
      }
    }, 1);
    const heardMore = async () => {
      for (const wanted = ada.heard.length + 50; ada.heard.length < wanted; ) await next(ada, "message");
    };
    await heardMore();
    assert.equal(engine.transport.name, "polling");
    // The client would upgrade on opening, before any traffic; this is the same step, taken later.
    engine._probe("websocket");
    await next(engine, "upgrade");
    await heardMore();
    clearInterval(sender);
    assert.equal(engine.transport.name, "websocket");
    assert.ok((await Promise.all(acks)).every((ack) => ack.ok));
    await grace.emitWithAck("flush");
    const contents = grace.heard.map((message) => message.content);
    await assertHeard([ada, grace], contents);
    for (const who in sent) assert.deepEqual(contents.filter((content) => content.startsWith(who)), sent[who]);
  },

  async eager() {
    const ada = open(process.env.ADA);
    const upgraded = next(ada.io.engine, "upgrade");
    await next(ada, "connect");
    const contents = numbered(500);
    await Promise.all([upgraded, ...contents.map((content) => ada.emitWithAck("message", { content }))]);
    await assertHeard([ada], contents);
    assert.equal(ada.io.engine.transport.name, "websocket");
  },

  async restart() {
    const ada = await signIn(process.env.ADA);
    const before = await ada.emitWithAck("message", { content: "before" });
    console.log("restart now");
    const rejoined = await next(ada, "joined_group");
    assert.equal(ada.drops, 1);
    assert.deepEqual(rejoined.thread.map((message) => message.id), [before.id]);
    assert.ok((await ada.emitWithAck("message", { content: "after" })).seq > before.seq);
    assert.deepEqual(ada.heard.map((message) => message.content), ["before", "after"]);
  },
};

cases[name]().then(() => {
  process.stdout.write("passed\n", () => process.exit(0));
});
