// The least that a chat server on Node's Socket.IO does: no log, no validation, and tokens taken on trust.
const { Server } = require("socket.io");
const { createServer } = require("node:http");
const { randomUUID } = require("node:crypto");

const { MEADOWS_HOST, MEADOWS_PORT, MEADOWS_DATABASE_URL } = process.env;
const http = createServer();
const io = new Server(http);
const chat = io.of("/chat");

async function joinOthers() {
  const { createAdapter } = require("@socket.io/postgres-adapter");
  const pool = new (require("pg").Pool)({ connectionString: MEADOWS_DATABASE_URL });
  await pool.query(`SELECT pg_advisory_xact_lock(1);
    CREATE TABLE IF NOT EXISTS socket_io_attachments (id bigserial, created_at timestamptz DEFAULT now(), payload bytea)`);
  io.adapter(createAdapter(pool));
  // The adapter does not say when it has begun to listen.
  await new Promise((resolve) => setTimeout(resolve, 500));
}

Promise.resolve(MEADOWS_DATABASE_URL && joinOthers()).then(() => http.listen(Number(MEADOWS_PORT), MEADOWS_HOST));

chat.on("connection", (socket) => {
  const join = (group_id) => {
    socket.join(group_id);
    socket.emit("joined_group", { group_id });
  };
  socket.on("authenticate", () => join("general"));
  socket.on("join_group", ({ group_id }) => join(group_id));
  socket.on("create_group", ({ group_id }) => socket.emit("group_created", { id: group_id }));
  socket.on("message", (message) => {
    chat.to(message.group_id).emit("message", { id: randomUUID(), timestamp: new Date().toISOString(), ...message });
  });
});
