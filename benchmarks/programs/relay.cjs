// The least that a chat server on Node's Socket.IO does: no log, no validation, and tokens taken on trust.
const { Server } = require("socket.io");
const { createServer } = require("node:http");
const { randomUUID } = require("node:crypto");

const http = createServer().listen(Number(process.env.MEADOWS_PORT), process.env.MEADOWS_HOST);
const chat = new Server(http).of("/chat");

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
